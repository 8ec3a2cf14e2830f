"""The type I error of calibrated designs under drift, as the manual's table."""

from gym_bandits.experiments import Design, simulate_design

CHECKS = ("no drift", "upward drift", "downward drift")
STATISTICS = ("stratified", "pooled")

if __name__ == "__main__":
    titles = [f"{statistic.title()}: no drift, +0.25, −0.25" for statistic in STATISTICS]
    print(f"| Arms | Control | Target | {' | '.join(titles)} |\n|---|---|---|---|---|")
    for n_arms, control in [(2, None), (2, "a"), (3, "a"), (4, "a")]:
        cells = []
        for statistic in STATISTICS:
            design = Design(
                arms=list("abcd")[:n_arms],
                control=control,
                better="higher",
                looks=range(100, 1001, 100),
                statistic=statistic,
            )
            study = simulate_design(design, [0.4] * n_arms, n_runs=160_000)
            cells.append(", ".join(f"{study.type_one_error(check=c).mean:.1%}" for c in CHECKS))
        first = f"{n_arms} | {'yes' if control else 'no'} | {100 * design.level:g}%"
        print(f"| {first} | {' | '.join(cells)} |", flush=True)
