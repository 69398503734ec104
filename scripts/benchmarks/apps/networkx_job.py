"""Analyse a road grid, a social graph and a build graph with NetworkX."""

import io
import json
import random
import zlib

import networkx as nx

rng = random.Random(4)
results = {}
roads = nx.convert_node_labels_to_integers(nx.grid_2d_graph(40, 40))
for _, _, data in roads.edges(data=True):
    data["weight"] = rng.randint(1, 30)
    data["capacity"] = rng.randint(5, 50)
results["routes"] = [nx.dijkstra_path_length(roads, n * 7, 1599 - n * 11) for n in range(25)]
results["spanning tree"] = nx.minimum_spanning_tree(roads).size(weight="weight")
results["max flow"] = nx.maximum_flow_value(roads, 41, 1558)

social = nx.barabasi_albert_graph(500, 4, seed=7)
centrality = nx.betweenness_centrality(social, k=100, seed=1)
results["brokers"] = sorted(centrality, key=centrality.get, reverse=True)[:5]
results["clustering"] = round(nx.average_clustering(social), 8)
groups = nx.community.louvain_communities(social, seed=3)
results["communities"] = sorted(map(len, groups))
results["largest clique"] = max(map(len, nx.find_cliques(social)))

build = nx.DiGraph()
for n in range(1, 500):
    for _ in range(3):
        build.add_edge(f"lib{rng.randrange(n):03}", f"lib{n:03}")
results["build order"] = list(nx.lexicographical_topological_sort(build))
results["critical path"] = nx.dag_longest_path_length(build)
results["needed edges"] = nx.transitive_reduction(build).number_of_edges()

buffer = io.BytesIO()
nx.write_graphml(social, buffer)
buffer.seek(0)
results["graphml edges"] = nx.read_graphml(buffer).number_of_edges()
for key in ("spanning tree", "max flow", "brokers", "communities", "critical path"):
    print(f"{key}: {results[key]}")
print("crc32 %08x" % zlib.crc32(json.dumps(results, sort_keys=True).encode()))
