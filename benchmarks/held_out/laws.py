"""A dozen laws from other fields, which no rule or constant of the formula search was chosen on.

Each has its text, the range of its variables, and the ranges of those that differ.
"""

LAWS = {
    "Hill's dose and response": ("94*d**2.3/(0.0021 + d**2.3)", (0.005, 0.4), {}),
    "Absorption of a drug": ("18.5*(exp(-0.21*t) - exp(-1.4*t))", (0, 24), {}),
    "Gompertz's tumour growth": ("2600*exp(-6.1*exp(-0.087*t))", (0, 70), {}),
    "Cobb and Douglas's production": ("1.07*k**0.31*w**0.66", (2e4, 9e6), {"w": (15, 4000)}),
    "A loan's instalment": ("p*r/(1 - exp(-r*n))", (0.01, 0.12), {"p": (1e4, 5e5), "n": (3, 30)}),
    "Antoine's vapour pressure": ("exp(16.39 - 3886/(c + 230.2))", (1, 100), {}),
    "A Lorentzian line": ("40 + 310/(1 + ((f - 1582)/9.5)**2)", (1500, 1660), {}),
    "Manning's flow": ("r**(2/3)*sqrt(s)/n", (0.1, 4), {"s": (1e-4, 0.02), "n": (0.01, 0.06)}),
    "Wind chill": ("13.12 + 0.6215*c + (0.3965*c - 11.37)*v**0.16", (5, 80), {"c": (-40, 5)}),
    "Shannon's capacity": (
        "b*log(1 + s/n)/log(2)",
        (1e-9, 5e-8),
        {"b": (1e6, 2e7), "n": (1e-10, 3e-9)},
    ),
    "A trend with seasons": ("315 + 1.6*t + 2.9*sin(2*pi*t + 0.4)", (0, 12), {}),
    "Lennard-Jones's potential": (
        "6.6e-21*((3.4e-10/r)**12 - (3.4e-10/r)**6)",
        (3.3e-10, 8e-10),
        {},
    ),
}
