/* The files in web/, which the build turns into strings. */
#pragma once

extern const char cprof_asset_flame_css[];
extern const char cprof_asset_flame_js[];
extern const char cprof_asset_page_css[];
extern const char cprof_asset_page_html[];
extern const char cprof_asset_page_js[];
extern const char cprof_asset_perfetto_js[];
extern const char cprof_asset_vega_lite_json[];
