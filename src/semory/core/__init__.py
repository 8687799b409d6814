"""What every layer needs: kernels, threads, random streams, checks, results and errors."""
