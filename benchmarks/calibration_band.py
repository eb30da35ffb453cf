"""Pointwise coverage of the calibration curve's band: `python -m benchmarks.calibration_band`."""

from tests.inference.test_calibration_curve import coverage

SETTINGS = {
    "200 independent observations": {"n": 200},
    "1,000 independent observations": {"n": 1000},
    "20,000 independent observations": {"n": 20_000},
    "5,000, with a curved calibration": {"n": 5000, "bend": 0.08},
    "4,000 in 8 clusters": {"n": 4000, "clusters": 8},
    "4,000 in 16 clusters": {"n": 4000, "clusters": 16},
    "4,000 in 200 clusters": {"n": 4000, "clusters": 200},
    "4,000 in 16 clusters, ignored": {"n": 4000, "clusters": 16, "ignore": True},
}

if __name__ == "__main__":
    print("Coverage of the 95% band at predicted risks of 0.03, 0.1, 0.3 and 0.6")
    for name, setting in SETTINGS.items():
        print(f"{name:35}", *(f"{rate:.3f}" for rate in coverage(repeats=500, **setting)))
