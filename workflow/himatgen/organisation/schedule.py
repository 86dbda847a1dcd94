"""The order of a trajectory's stages."""

POD_ROUNDS = 2
PHASES = 3

STAGES = (
    "ideation",
    "pod_round_1",
    "pod_round_2",
    "pi_round_1",
    "pi_round_2",
    "representative_phase_1",
    "feedback_1",
    "representative_phase_2",
    "feedback_2",
    "representative_phase_3",
)


def stages_before(stage: str) -> tuple[str, ...]:
    return STAGES[: STAGES.index(stage)]
