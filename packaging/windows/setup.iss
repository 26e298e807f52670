; The Windows installer, for Inno Setup 6. package.py gives it Version. It has not been tried.

[Setup]
AppName=Sightwalk
AppVersion={#Version}
DefaultDirName={autopf}\Sightwalk
DisableProgramGroupPage=yes
PrivilegesRequired=lowest
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
ChangesAssociations=yes
UninstallDisplayIcon={app}\sightwalk-window.exe

[Files]
Source: "..\..\dist\sightwalk\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\Sightwalk"; Filename: "{app}\sightwalk-window.exe"

[Registry]
Root: HKA; Subkey: "Software\Classes\.h5\OpenWithProgids"; ValueType: string; ValueName: "Sightwalk.Walk"; ValueData: ""; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\Sightwalk.Walk"; ValueType: string; ValueData: "Sightwalk walk"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\Sightwalk.Walk\shell\open\command"; ValueType: string; ValueData: """{app}\sightwalk-window.exe"" ""%1"""
