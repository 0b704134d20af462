# After changing the viewer's text, run po/update and translate what it finds new.
translations = i18n.gettext('cprof', preset: 'glib')[0]
