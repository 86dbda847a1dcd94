from himatgen.job import logged
from himatgen.references.load import load_collection
from himatgen.storage import write_json

with logged(snakemake) as plan:
    source = plan.collections[snakemake.wildcards.collection]
    collection = load_collection(source, snakemake.wildcards.system.split("-"))
    write_json(snakemake.output.collection, "references", collection)
