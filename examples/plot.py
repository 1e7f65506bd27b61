"""From a trace to a picture. Usage: python plot.py TRACE PICTURE"""

import sys

import matplotlib.pyplot as plt

import rondo

if len(sys.argv) != 3:
    sys.exit(__doc__)

trace = rondo.open(sys.argv[1])
print(trace.findings()[["rule", "score", "site"]])

# Which kinds of file took the time?
calls = trace.events(layer="posix", columns=["file", "bytes", "seconds"])
kinds = calls["file"].str.replace(r"[0-9]+", "#", regex=True)
print(calls.groupby(kinds)[["bytes", "seconds"]].sum())

figure, (left, middle, right) = plt.subplots(1, 3, figsize=(16, 4.5), layout="constrained")
trace.plot_sizes(left)
trace.plot_operations(middle)
trace.plot_heatmap(right)
figure.savefig(sys.argv[2])
