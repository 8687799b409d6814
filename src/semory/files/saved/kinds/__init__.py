"""The file format: each model's kinds of record, with the steps that upgrade older ones.

A kind's name and its fields' names are the format. To change them, add to the step from the last
released format. A step changes data alone, and never calls the models' code or constants, which go
on changing. A class can move, or rename itself or an attribute, with no change of format.
"""

from semory.files.saved.kinds import attractor, cases, multichannel, prediction

KINDS = attractor.KINDS | multichannel.KINDS | prediction.KINDS | cases.KINDS
STEPS = {1: attractor.FROM_1 | multichannel.FROM_1 | prediction.FROM_1 | cases.FROM_1}
