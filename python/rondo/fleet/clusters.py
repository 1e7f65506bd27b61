"""Clusters jobs with HDBSCAN, and finds the distances at which the clusters join."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import HDBSCAN
from sklearn.metrics import pairwise_distances_argmin_min

from .features import AMOUNTS, SHARES, SIZE_SHARES

# One program at many sizes should stay one cluster. So a factor of ten in an amount, and a step to the next bin of
# access sizes, count only as much as these differences in a share.
_WEIGHT_OF_A_DECADE = 0.05
_WEIGHT_OF_A_BIN = 0.2
# Jobs that are this close are never split, however dense their parts are.
_ALIKE = 0.3


@dataclass
class Branch:
    """A node of the cluster tree: either one cluster, or the distance at which several branches join."""

    cluster: int | None
    distance: float = 0
    parts: list["Branch"] = field(default_factory=list)

    def leaves(self) -> list[int]:
        return [self.cluster] if self.cluster is not None else [leaf for part in self.parts for leaf in part.leaves()]


def _points(jobs: pd.DataFrame) -> Any:
    shares = jobs[[name for name in SHARES if name not in ("shared_file_share", "io_rank_share")]].to_numpy()
    # Running sums keep neighbouring sizes close.
    sizes = _WEIGHT_OF_A_BIN * jobs[SIZE_SHARES].to_numpy().cumsum(axis=1)
    decades = pd.DataFrame(np.log10(jobs[list(AMOUNTS)].astype(float).clip(lower=1e-3)))
    amounts = _WEIGHT_OF_A_DECADE * decades.fillna(decades.median()).fillna(0).to_numpy()
    # The share of ranks that do I/O changes with the size of a job that has one writer, or one master.
    points = np.column_stack([shares, sizes, amounts, jobs["io_rank_share"] / 2])
    return np.column_stack([points, _sharing(jobs, points)])


def _sharing(jobs: pd.DataFrame, points: Any) -> Any:
    """A job with I/O on only one rank cannot show whether it shares files, so it takes a similar wider job's value."""
    sharing = jobs["shared_file_share"].to_numpy(copy=True)
    is_alone = (jobs["io_rank_share"] * jobs["ranks"]).to_numpy() < 1.5
    if is_alone.any() and not is_alone.all():
        nearest, distances = pairwise_distances_argmin_min(points[is_alone], points[~is_alone])
        sharing[is_alone] = np.where(distances <= _ALIKE, sharing[~is_alone][nearest], 0)
    return sharing


def _join_alike(labels: Any, close: Any) -> Any:
    """Joins all jobs that are connected within `_ALIKE`. That covers outliers, and a site with one kind of job."""
    labels = labels.copy()
    for group in np.unique(close[close >= 0]):
        members = close == group
        labels[members | np.isin(labels, labels[members & (labels >= 0)])] = labels.max() + 1
    return labels


def _tree(model: HDBSCAN, labels: Any, smallest: int) -> list[Branch]:
    """Builds the tree by cutting HDBSCAN's hierarchy at growing distances, following each cluster's central job."""
    certainty = pd.Series(model.probabilities_).groupby(labels).idxmax().drop(-1, errors="ignore")
    centres = dict(zip(certainty.index, certainty, strict=True))
    branches, distance = [Branch(int(cluster)) for cluster in centres], _ALIKE
    while len(branches) > 1:
        distance *= 1.1
        cut = model.dbscan_clustering(distance, smallest)
        groups: dict[int, list[Branch]] = {}
        for index, branch in enumerate(branches):
            group = cut[centres[branch.leaves()[0]]]
            groups.setdefault(group if group >= 0 else -1 - index, []).append(branch)
        branches = [parts[0] if len(parts) == 1 else Branch(None, distance, parts) for parts in groups.values()]
    return branches


def find(jobs: pd.DataFrame, min_cluster_size: int | None) -> tuple[Any, Branch | None]:
    """Returns each job's cluster number, and the cluster tree. The largest cluster is 0, and -1 means no cluster."""
    smallest = max(2, min_cluster_size or max(5, len(jobs) // 200))
    if len(jobs) < smallest:
        return np.full(len(jobs), -1), None
    model = HDBSCAN(min_cluster_size=smallest, min_samples=min(smallest, 5), copy=True).fit(_points(jobs))
    labels = _join_alike(model.labels_, model.dbscan_clustering(_ALIKE, smallest))
    by_size = pd.Series(labels[labels >= 0]).value_counts().index
    labels = by_size.get_indexer(pd.Index(labels))
    return labels, next(iter(_tree(model, labels, smallest)), None)
