"""The systems of Wang, Li, Wang, Zhou and Tang, "NUDT @ CLSciSumm-18" (2018)."""
