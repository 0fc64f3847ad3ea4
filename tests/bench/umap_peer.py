"""Maps a matrix with umap-learn, and scores that map and ours.

    umap_peer.py ROWS.npy OUR_MAP.npy

Prints its seconds, and the share of each row's 15 nearest that each map keeps, as JSON.
"""

import json
import sys
import time

import numpy as np
import umap

NEAREST = 15


def nearest(points, queries):
    points = points.astype(np.float64)
    squares = np.sum(points**2, axis=1)
    found = []
    for part in np.array_split(queries, len(queries) // 200):
        distances = squares - 2 * points[part] @ points.T
        distances[np.arange(len(part)), part] = np.inf
        found += [set(row) for row in np.argpartition(distances, NEAREST, axis=1)[:, :NEAREST]]
    return found


def main():
    rows = np.load(sys.argv[1])
    umap.UMAP(metric="cosine").fit_transform(rows[:6000])  # Compiles it.
    start = time.perf_counter()
    theirs = umap.UMAP(metric="cosine").fit_transform(rows)
    result = {"seconds": time.perf_counter() - start}
    queries = np.arange(0, len(rows), 10)
    truth = nearest(rows / np.linalg.norm(rows, axis=1, keepdims=True), queries)
    for name, places in ("theirs", theirs), ("ours", np.load(sys.argv[2])):
        kept = [len(a & b) for a, b in zip(truth, nearest(places, queries), strict=True)]
        result[name] = np.mean(kept) / NEAREST
    print(json.dumps(result))


if __name__ == "__main__":
    main()
