<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <!-- What shows one trace. -->
  <gresource prefix="/org/cprof/Viewer">
  </gresource>
  <!-- The application around it. libadwaita loads style.css by its name. -->
  <gresource prefix="/org/cprof/Viewer">
    <file>style.css</file>
    <file alias="gtk/help-overlay.ui">app/help-overlay.ui</file>
    <file alias="icons/scalable/apps/org.cprof.Viewer.svg">../data/icons/org.cprof.Viewer.svg</file>
    <file>compare/compare-view.ui</file>
    <file>page/notice-bar.ui</file>
    <file>app/preferences.ui</file>
    <file>record/record-dialog.ui</file>
    <file>record/record-form.ui</file>
    <file>source/source-pane.ui</file>
    <file>app/start-page.ui</file>
    <file>app/tab.ui</file>
    <file>app/window.ui</file>
  </gresource>
</gresources>
