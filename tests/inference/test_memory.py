import cbsnet
from cbsnet.studies.process_cost import cost_of

PREDICT = """
import sys, cbsnet, numpy
model, rng = cbsnet.load(runtime="openvino"), numpy.random.default_rng(0)
for _ in range(int(sys.argv[1])):
    model.predict(numpy.zeros((*rng.integers(200, 500, 2), 3), "uint8"))
"""


def test_memory_does_not_grow_with_photos_that_each_have_another_size():
    cbsnet.load(runtime="openvino")  # converts it, which takes more memory than all that follows
    few, many = (cost_of("-c", PREDICT, count).megabytes for count in (30, 90))
    assert many - few < 70
