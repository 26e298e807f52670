<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <!-- Other HDF5 files share the ending, and the content tells them apart. -->
  <mime-type type="application/x-sightwalk-walk">
    <comment>Sightwalk walk</comment>
    <sub-class-of type="application/x-hdf"/>
    <icon name="sightwalk"/>
    <glob pattern="*.h5"/>
    <magic priority="80">
      <match type="string" offset="0" value="\211HDF">
        <match type="string" offset="8:4000" value="sightwalk walk"/>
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
