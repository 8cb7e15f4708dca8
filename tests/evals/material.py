"""The table and the papers that the questions are about. All of it is synthetic."""

PLANTS = """\
plot,treatment,height_cm,water_ml,flowered
1,control,21.4,110,no
2,control,23.1,135,no
3,control,19.8,95,no
4,control,22.6,128,yes
5,control,20.9,104,no
6,control,24.2,150,no
7,nitrogen,27.5,120,yes
8,nitrogen,29.3,142,yes
9,nitrogen,NA,118,no
10,nitrogen,26.1,101,yes
11,nitrogen,31.7,163,yes
12,nitrogen,28.4,131,yes
13,shade,17.2,112,no
14,shade,15.9,98,no
15,shade,18.8,139,no
16,shade,16.4,107,no
17,shade,19.5,155,yes
18,shade,14.7,90,no
"""

_PAPERS = [
    (
        "2402.90001",
        "2024-02-12",
        "Tidal heating of a synthetic icy moon",
        "We model tidal heating in an icy moon, and find an ice shell 17.3 km thick.",
    ),
    (
        "1105.90002",
        "2011-05-03",
        "An early estimate of an icy moon's shell",
        "From crater shapes we estimate that the ice shell of the icy moon is 42.5 km thick.",
    ),
    (
        "2309.90003",
        "2023-09-21",
        "Coral bleaching under marine heatwaves",
        "Across 214 reefs, marine heatwaves bleached 63.8% of the coral colonies that we surveyed.",
    ),
    (
        "2501.90004",
        "2025-01-08",
        "A sparse index for retrieval-augmented generation",
        "Our sparse index cuts the latency of retrieval-augmented generation to 38 ms a query.",
    ),
    (
        "2206.90005",
        "2022-06-17",
        "Glitches in a young pulsar",
        "Timing a young pulsar for a decade, we detect 27 glitches in its rotation.",
    ),
    (
        "2411.90006",
        "2024-11-02",
        "Perovskite solar cells that last",
        "A passivation layer lets perovskite solar cells reach an efficiency of 24.6% for a year.",
    ),
]
PAPERS = [
    dict(zip(("id", "published", "title", "abstract"), paper, strict=True)) for paper in _PAPERS
]
