"""Work on whole sets: batches, evaluations, sweeps and the protocols of the two papers."""
