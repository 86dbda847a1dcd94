from snakemake.utils import min_version

from himatgen.config.encoding import as_utf8
from himatgen.runtime.failures import failures_text
from himatgen.errors import plain_errors

min_version("9.27")

with plain_errors():
    CONFIG_FILE = as_utf8("config/config.yaml")


configfile: CONFIG_FILE


include: "rules/common.smk"
include: "rules/references.smk"
include: "rules/organisation.smk"
include: "rules/screening.smk"
include: "rules/report.smk"
include: "rules/figures.smk"


rule all:
    default_target: True
    input:
        expand(rules.environment.output, family=CONDA_INTERPRETERS),
        rules.summary.output,
        rules.provenance.output,
        [path for files in ALL_FIGURES for path in files.values()],
        rules.report.output,


onstart:
    start_run()


onsuccess:
    close_run()


onerror:
    print(failures_text(RUN))
