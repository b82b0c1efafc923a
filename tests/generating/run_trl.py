"""TRL's own `sft` script, which then prints what it took the loss over. It takes TRL's options."""

import json

from trl import SFTTrainer
from trl.scripts import sft

learnt, losses, lengths = [], [], []
compute_loss = SFTTrainer.compute_loss


def watched(trainer, model, inputs, *more, **options):
    processor = trainer.processing_class
    learnt.extend(processor.decode(row[row != -100]) for row in inputs["labels"])
    # With as many frames as a real row has, it is over TRL's usual limit.
    row = trainer.train_dataset[0]
    batch = trainer.data_collator([row | {"images": row["images"] * 8}])
    lengths.append(batch["input_ids"].shape[1])
    loss = compute_loss(trainer, model, inputs, *more, **options)
    losses.append(loss.item())
    return loss


SFTTrainer.compute_loss = watched
sft.main(*sft.make_parser().parse_args_and_config())
print(json.dumps({"learnt": learnt, "losses": losses, "lengths": lengths}))
