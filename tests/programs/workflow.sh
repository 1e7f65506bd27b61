#!/bin/sh
# workflow.sh MPIEXEC STENCIL: simulates under MPI, converts the plots in Python, and archives the result.
set -e
mkdir out converted
echo 'steps = 20' >settings
"$1" -n 2 "$2" 20 out </dev/null
python3 -B - <<'END'
import glob, os
for name in sorted(glob.glob("out/plot_*")):
    with open(name, "rb") as plot, open("converted/next", "w") as text:
        text.write(plot.read().hex())
    os.rename("converted/next", "converted/" + os.path.basename(name) + ".hex")
END
ln -s converted latest
tar czf results.tar.gz settings latest/*.hex
rm out/plot_*
