<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <!-- What shows one trace. -->
  <gresource prefix="/org/cprof/Viewer">
  </gresource>
  <!-- The application around it. libadwaita loads style.css by its name. -->
  <gresource prefix="/org/cprof/Viewer">
    <file>style.css</file>
  </gresource>
</gresources>
