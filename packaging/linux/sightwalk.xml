<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <!-- Other HDF5 files share the ending, and the names of a walk's groups tell them apart. -->
  <mime-type type="application/x-sightwalk-walk">
    <comment>Sightwalk walk</comment>
    <icon name="sightwalk"/>
    <glob pattern="*.h5"/>
    <magic priority="80">
      <match type="string" offset="0" value="\211HDF">
        <match type="string" offset="8:4000" value="presses">
          <match type="string" offset="8:4000" value="csi"/>
        </match>
      </match>
    </magic>
  </mime-type>
  <mime-type type="application/x-rfexplorer-sweeps">
    <comment>RF Explorer sweeps</comment>
    <glob pattern="*.rfe"/>
    <magic>
      <match type="string" offset="1" value="RFExplorer PC Client"/>
    </magic>
  </mime-type>
</mime-info>
