"""The attractor model of Power, Frank, Done and Davey: pictures settle into concepts."""

from semory.attractor.feature_map import FeatureMap
from semory.attractor.hopfield import Hopfield, Recall
from semory.attractor.lesions import DAMAGES, SITES, Lesion
from semory.attractor.measures import basin_sizes, capacity
from semory.attractor.model import AttractorModel
from semory.attractor.pathway import Pathway
from semory.attractor.patterns import Hierarchy, Semantics
from semory.attractor.scoring import KINDS
from semory.attractor.settings import Settings

__all__ = [
    "DAMAGES",
    "KINDS",
    "SITES",
    "AttractorModel",
    "FeatureMap",
    "Hierarchy",
    "Hopfield",
    "Lesion",
    "Pathway",
    "Recall",
    "Semantics",
    "Settings",
    "basin_sizes",
    "capacity",
]
