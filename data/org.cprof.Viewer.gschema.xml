<?xml version="1.0" encoding="UTF-8"?>
<schemalist>
  <enum id="org.cprof.Viewer.Style">
    <value nick="system" value="0"/>
    <value nick="light" value="1"/>
    <value nick="dark" value="2"/>
  </enum>
  <schema id="org.cprof.Viewer" path="/org/cprof/Viewer/">
    <key name="window-size" type="(ii)">
      <default>(1280, 820)</default>
      <summary>The size of the window</summary>
    </key>
    <key name="window-maximized" type="b">
      <default>false</default>
      <summary>Whether the window is maximized</summary>
    </key>
    <key name="style" enum="org.cprof.Viewer.Style">
      <default>'system'</default>
      <summary>Light or dark</summary>
    </key>
    <key name="recent-files" type="as">
      <default>[]</default>
      <summary>The URIs of recent traces, newest first</summary>
    </key>
    <key name="editor-command" type="s">
      <default>''</default>
      <summary>The command that opens line %l of file %f; empty for the first known editor</summary>
    </key>
    <key name="source-rules" type="a(ss)">
      <default>[]</default>
      <summary>Pairs of a folder as traces name it and the folder where it is now</summary>
    </key>
    <key name="record-command" type="s">
      <default>''</default>
      <summary>The command to record</summary>
    </key>
    <key name="record-folder" type="s">
      <default>''</default>
      <summary>The folder in which it runs</summary>
    </key>
    <key name="record-environment" type="s">
      <default>''</default>
      <summary>Its extra environment, as NAME=VALUE words</summary>
    </key>
    <key name="record-input" type="s">
      <default>''</default>
      <summary>The file that it gets as standard input</summary>
    </key>
    <key name="record-event" type="s">
      <default>'cpu-clock'</default>
      <summary>The event to sample on</summary>
    </key>
    <key name="record-frequency" type="u">
      <range min="1" max="100000"/>
      <default>1000</default>
      <summary>Samples in each second of CPU time</summary>
    </key>
    <key name="record-locks" type="b">
      <default>false</default>
      <summary>Whether to record contended locks and wake-ups</summary>
    </key>
    <key name="record-heap" type="b">
      <default>false</default>
      <summary>Whether to sample allocations</summary>
    </key>
    <key name="record-no-waits" type="b">
      <default>false</default>
      <summary>Whether to leave out time off the CPU</summary>
    </key>
    <key name="record-calibrate" type="b">
      <default>false</default>
      <summary>Whether to calibrate the rate</summary>
    </key>
    <key name="record-budget" type="d">
      <range min="0" max="15"/>
      <default>0</default>
      <summary>The slowdown to keep to, in percent, or 0 for none</summary>
    </key>
    <key name="record-initial-delay" type="s">
      <default>'10 ms'</default>
      <summary>The sampling period of the first round</summary>
    </key>
    <key name="record-min-delay" type="s">
      <default>'0.1 us'</default>
      <summary>The shortest period to try</summary>
    </key>
    <key name="record-buffer-slots" type="u">
      <range min="1" max="4000000000"/>
      <default>10000000</default>
      <summary>The budget of stack frames for a round</summary>
    </key>
    <key name="record-max-rounds" type="u">
      <range min="1" max="64"/>
      <default>6</default>
      <summary>The most runs of the command</summary>
    </key>
    <key name="record-max-inflation" type="d">
      <range min="1.01" max="1000"/>
      <default>10</default>
      <summary>The largest allowed slowdown</summary>
    </key>
    <key name="record-max-step" type="d">
      <range min="1.01" max="1000"/>
      <default>8</default>
      <summary>The most that the period shrinks in one round</summary>
    </key>
  </schema>
</schemalist>
