"""The quantities that a task can put conditions on."""

from himatgen.storage import Record


class Quantity(Record):
    """A property at one level of theory. Two levels are two quantities, and never stand in."""

    property: str
    level: str
    unit: str  # empty for a pure number
    column: str  # its name in tables and in tool results

    def __str__(self) -> str:
        return f"{self.property} ({self.level})"


BUILT_IN = {
    column: Quantity(property=name, level=level, unit=unit, column=column)
    for column, name, level, unit in (
        ("density_g_cm3", "density", "geometry", "g/cm3"),
        ("bulk_modulus_gpa", "bulk_modulus", "PBE", "GPa"),
        ("band_gap_ev", "band_gap", "PBE", "eV"),
        ("band_gap_hse_soc_ev", "band_gap", "HSE+SOC", "eV"),
        ("dielectric_constant", "dielectric_constant", "PBE", ""),
        ("dielectric_constant_pbesol", "dielectric_constant", "PBEsol", ""),
        ("synthesizability", "synthesizability", "PU", ""),
    )
}
