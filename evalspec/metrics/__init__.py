"""The table of metrics, and kernels that compute them for many resamples at a time."""
