"""Why a missing fact is likely, in the user's own names."""
