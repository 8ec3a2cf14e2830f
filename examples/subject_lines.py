"""Gesino's blog post: three subject lines, a fixed split against ε-greedy, with its figures."""

from gym_bandits.experiments import reproduce_blog
from gym_bandits.report import print_report, report_of, write_report

report = report_of(reproduce_blog(n_runs=200))
print_report(report)
write_report(report, "subject_lines")  # open subject_lines/report.html
