"""The attractor model of Power, Frank, Done and Davey: pictures settle into concepts."""
