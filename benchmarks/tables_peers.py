"""gplearn, geppy and pyoperon on one table, for `tables.py`, which runs this in the peers' own environment.

Each prints its formula's size in nodes, as we count them, its CPU time, and its errors.
"""

import ast
import json
import math
import operator
import random
import sys
import time
import warnings

import numpy as np


def operon(x, y, seconds, seed, symbols):
    """Its time limit is on the wall clock, so on a busy machine the limit is raised until it has had its CPU time."""
    from pyoperon.sklearn import SymbolicRegressor

    wall, cpu = time.monotonic(), time.process_time()
    while time.process_time() < cpu + 0.2:
        pass
    limit = math.ceil(seconds * (time.monotonic() - wall) / 0.2)
    while True:
        model = SymbolicRegressor(
            allowed_symbols=f"add,sub,mul,div,constant,variable{symbols}",
            max_length=40,
            optimizer_iterations=5,
            population_size=500,
            generations=10**6,
            max_evaluations=10**9,
            max_time=limit,
            random_state=seed,
        )
        started = time.process_time()
        model.fit(np.asfortranarray(x), y)
        if (spent := time.process_time() - started) > 0.95 * seconds:
            break
        limit = math.ceil(limit * seconds / spent)
    tree = ast.parse(model.get_model_string(model.model_).replace("^ 2", ".square()"))
    nodes = sum(isinstance(node, ast.BinOp | ast.Constant | ast.Name | ast.Attribute) for node in ast.walk(tree))
    return lambda rows: model.predict(np.asfortranarray(rows)), nodes, spent


def gplearn(x, y, seconds, seed):
    """On standardised columns, without which its constants cannot reach the data. Its size leaves that scaling out."""
    from gplearn.genetic import SymbolicRegressor

    functions = ("add", "sub", "mul", "div", "sqrt", "log")
    model = SymbolicRegressor(population_size=500, function_set=functions, warm_start=True, random_state=seed)
    started, generations = time.process_time(), 0
    while time.process_time() < started + seconds:
        model.set_params(generations=(generations := generations + 1))
        model.fit((x - x.mean(0)) / x.std(0), (y - y.mean()) / y.std())

    def predict(rows):
        return y.mean() + y.std() * model.predict((rows - x.mean(0)) / x.std(0))

    return predict, model._program.length_, time.process_time() - started


def geppy(x, y, seconds, seed, paper=False):
    """The paper's protocol, or else four genes of head 8 (at most 75 nodes) with linear scaling."""
    import geppy as gep
    from deap import base, creator, tools

    random.seed(seed)
    symbols = gep.PrimitiveSet("Main", input_names=[f"x{i}" for i in range(x.shape[1])])
    for function in (operator.add, operator.sub, operator.mul):
        symbols.add_function(function, 2)
    symbols.add_function(lambda a, b: np.where(b == 0, 0, np.divide(a, b)), 2, "div")
    symbols.add_function(np.square, 1, "sqr")
    symbols.add_function(lambda a: np.sqrt(np.abs(a)), 1, "sqrt")
    symbols.add_ephemeral_terminal("number", lambda: random.uniform(-10, 10))
    creator.create("Error", base.Fitness, weights=(-1,))
    creator.create("Individual", gep.Chromosome, fitness=creator.Error)
    genes, head = (3, 6) if paper else (4, 8)
    columns = np.ascontiguousarray(x.T)

    def evaluate(individual):
        values = gep.compile_(individual, symbols)(*columns)
        if not paper:
            centred = values - np.mean(values) + 0 * y
            slope = centred @ y / (centred @ centred + 1e-300)
            individual.scaling = slope, y.mean() - slope * np.mean(values)
            values = y.mean() + slope * centred
        error = np.abs(values - y).mean()
        return (error if math.isfinite(error) else math.inf,)

    box = gep.Toolbox()
    box.register("evaluate", evaluate)
    box.register("select", tools.selTournament, tournsize=3)
    box.register("mut_uniform", gep.mutate_uniform, pset=symbols, ind_pb=0.05, pb=1)
    box.register("cx_1p", gep.crossover_one_point, pb=0.3)
    box.register("cx_2p", gep.crossover_two_point, pb=0.2)
    if not paper:
        box.register("mut_invert", gep.invert, pb=0.1)
        box.register("mut_is", gep.is_transpose, pb=0.1)
        box.register("mut_ris", gep.ris_transpose, pb=0.1)
        box.register("mut_ephemeral", gep.mutate_uniform_ephemeral, ind_pb="1p", pb=0.3)
    started = time.process_time()
    population = [creator.Individual(lambda: gep.Gene(symbols, head), genes, lambda *g: sum(g)) for _ in range(100)]
    while time.process_time() < started + seconds:
        population, _ = gep.gep_simple(population, box, 100 if paper else 2, n_elites=10, verbose=False)
        if paper:
            break
    spent, best = time.process_time() - started, max(population, key=lambda individual: individual.fitness)
    slope, intercept = getattr(best, "scaling", (1, 0))
    nodes = sum(len(gene.kexpression) for gene in best) + genes - 1 + 4 * (not paper)
    return lambda rows: intercept + slope * gep.compile_(best, symbols)(*rows.T), nodes, spent


PEERS = {
    "pyoperon": lambda *arguments: operon(*arguments, ",square,sqrtabs,exp,logabs,tanh"),
    "pyoperon, arithmetic": lambda *arguments: operon(*arguments, ""),
    "gplearn": gplearn,
    "geppy": geppy,
    "geppy, paper": lambda *arguments: geppy(*arguments, paper=True),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    name, file, seconds, seed = sys.argv[1:]
    x, y, new_x, new_y = np.load(file).values()
    predict, nodes, spent = PEERS[name](x, y, float(seconds), int(seed))
    errors = [float(np.nan_to_num(np.abs(predict(a) - b).mean(), nan=math.inf)) for a, b in ((x, y), (new_x, new_y))]
    print(json.dumps([*errors, nodes, spent]))
