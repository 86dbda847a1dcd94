from snakemake.utils import min_version

min_version("9.27")


configfile: "config/config.yaml"


include: "rules/common.smk"
include: "rules/references.smk"
include: "rules/organisation.smk"
include: "rules/screening.smk"
include: "rules/report.smk"


rule all:
    default_target: True
    input:
        rules.summary.output,
        rules.provenance.output,
        expand(rules.hull_plot.output, scope=PLAN.scopes),
        expand(rules.tsne_map.output, scope=PLAN.scopes),


onstart:
    start_run()


onsuccess:
    close_run()
