from himatgen.crystals.collect import require_structure
from himatgen.report.layout import Trajectory
from himatgen.runtime.job import logged
from himatgen.runtime.skipped import tell_skipped
from himatgen.screening.imports import run_import

with logged(snakemake) as plan:
    paths = plan.imports[Trajectory.of(snakemake.wildcards)]
    tell_skipped(paths)
    require_structure(paths)  # or an empty table would replace the earlier results
    run_import(paths, snakemake.output.submissions)
