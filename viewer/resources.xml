<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <!-- What shows one trace. -->
  <gresource prefix="/org/cprof/Viewer">
  </gresource>
  <!-- The application around it. libadwaita loads style.css by its name. -->
  <gresource prefix="/org/cprof/Viewer">
    <file>style.css</file>
    <file alias="gtk/help-overlay.ui">widgets/help-overlay.ui</file>
    <file alias="icons/scalable/apps/org.cprof.Viewer.svg">../data/icons/org.cprof.Viewer.svg</file>
    <file>widgets/compare-view.ui</file>
    <file>widgets/notice-bar.ui</file>
    <file>widgets/preferences.ui</file>
    <file>widgets/record-dialog.ui</file>
    <file>widgets/record-form.ui</file>
    <file>widgets/source-pane.ui</file>
    <file>widgets/start-page.ui</file>
    <file>widgets/tab.ui</file>
    <file>widgets/window.ui</file>
  </gresource>
</gresources>
