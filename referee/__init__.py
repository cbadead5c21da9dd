"""The game authority and the tournament around it. Users reach it through the `elevators` command only.

Data flows one way: config -> bots -> schedule -> workers (table, sandbox) -> store -> ratings -> standings, report.
"""
