"""The default linker: many signals, weighed by a calibrated linear model."""
