"""Ten findings from patients, asked of one clinical model."""
