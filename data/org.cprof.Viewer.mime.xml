<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-cprof-trace">
    <comment>cprof trace</comment>
    <comment xml:lang="de">cprof-Trace</comment>
    <comment xml:lang="es">traza de cprof</comment>
    <icon name="org.cprof.Viewer"/>
    <magic priority="80">
      <match type="string" offset="0" value="\211CPROF\r\n"/>
    </magic>
    <glob pattern="*.cprof"/>
    <glob pattern="*.cprof.old" weight="60"/>
  </mime-type>
</mime-info>
