"""Never starts."""

raise SystemExit("no model file")
