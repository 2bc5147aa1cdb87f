"""The pages of the manual, which the wheel ships for the Help menu."""
