"""Agents that follow rules of thumb, and name no element but the common anions.

`routes` has the ideas, `first_guess` prices them, `judgement` corrects that by evidence, and
`ranking` adds an agent's `priorities`. A `representative` builds several `prospects` for each unit,
its own and those from `scouting`, and `triage` picks the one to relax.
"""
