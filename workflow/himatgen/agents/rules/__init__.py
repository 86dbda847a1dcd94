"""Agents that follow rules of thumb, and name no element but the common anions.

`first_guess` has the ideas and prices them, `judgement` corrects that by evidence, and `ranking`
adds an agent's `priorities`. In one chemical system a `representative` works through its part of
the common `agenda`; in an open task it follows its domain's leads, and those from `scouting`.
"""
