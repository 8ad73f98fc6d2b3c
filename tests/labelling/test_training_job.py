"""Reading a training subprocess's output."""

import asyncio
import sys

from scrapy_structor.labelling.training_job import TrainingJob

FAILING_SCRIPT = r"""
import sys
sys.stderr.write("\rTuning:   0%|  | 0/6\rTuning:  50%|█ | 3/6\n")
sys.exit("Cannot use labels.csv:\n  row 2, title: 'Élan' is not on the page.")
"""


def test_progress_bars_are_separated_from_the_log():
    job = TrainingJob()
    asyncio.run(job.run([sys.executable, "-c", FAILING_SCRIPT]))
    assert not job.is_saved
    assert (job.stage, job.progress) == ("Tuning", 0.5)
    assert job.log == [
        "Cannot use labels.csv:",
        "  row 2, title: 'Élan' is not on the page.",
    ]
