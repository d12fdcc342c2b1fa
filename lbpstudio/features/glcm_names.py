"""The co-occurrence features' names and limits, which load without numba."""

MAX_LEVELS = 4096

# What a feature is computed from: the differences of a pair's levels, their sums, or the matrix's cells.
DIFFERENCES, SUMS, CELLS = 1, 2, 4
EVERYTHING = DIFFERENCES | SUMS | CELLS

# In the IBSI's order, each with its title and what it needs.
FEATURES = {
    "joint_maximum": ("Joint maximum", CELLS),
    "joint_average": ("Joint average", SUMS),
    "joint_variance": ("Joint variance", SUMS | DIFFERENCES),
    "joint_entropy": ("Joint entropy", CELLS),
    "difference_average": ("Difference average", DIFFERENCES),
    "difference_variance": ("Difference variance", DIFFERENCES),
    "difference_entropy": ("Difference entropy", DIFFERENCES),
    "sum_average": ("Sum average", SUMS),
    "sum_variance": ("Sum variance", SUMS),
    "sum_entropy": ("Sum entropy", SUMS),
    "angular_second_moment": ("Angular second moment", CELLS),
    "contrast": ("Contrast", DIFFERENCES),
    "dissimilarity": ("Dissimilarity", DIFFERENCES),
    "inverse_difference": ("Inverse difference", DIFFERENCES),
    "inverse_difference_normalized": ("Normalized inverse difference", DIFFERENCES),
    "inverse_difference_moment": ("Inverse difference moment (homogeneity)", DIFFERENCES),
    "inverse_difference_moment_normalized": ("Normalized inverse difference moment", DIFFERENCES),
    "inverse_variance": ("Inverse variance", DIFFERENCES),
    "correlation": ("Correlation", SUMS | DIFFERENCES),
    "autocorrelation": ("Autocorrelation", SUMS | DIFFERENCES),
    "cluster_tendency": ("Cluster tendency", SUMS),
    "cluster_shade": ("Cluster shade", SUMS),
    "cluster_prominence": ("Cluster prominence", SUMS),
    "information_correlation_1": ("Information correlation 1", CELLS),
    "information_correlation_2": ("Information correlation 2", CELLS),
}
