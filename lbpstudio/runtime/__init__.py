"""What every computation needs: compilation, threads, cancellation and caching."""
