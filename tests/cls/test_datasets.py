import torch
from support import noise, save

from mmpolyp.cls import PairedDataset, PairSampler
from mmpolyp.engine.transforms import Cached, LoadFrame


def as_inputs(results):
    return {"inputs": torch.as_tensor(results["img"][..., ::-1].copy())}


def test_frames_are_cropped_and_paired_within_their_lesion(tmp_path):
    for index in range(5):
        save(tmp_path / f"{index}.png", noise(seed=index))
    rows = ["a,x,0.png,1.png,2 3 10 8", "a,x,,2.png,", "b,y,0.png,,12 3 10 8", "c,y,3.png,4.png,"]
    (tmp_path / "pairs.csv").write_text("\n".join(["lesion,label,student_image,teacher_image,student_box", *rows]))
    dataset = PairedDataset(tmp_path / "pairs.csv", pipeline=[Cached([LoadFrame()]), as_inputs])
    assert dataset[0]["inputs"].tolist() == noise()[3:11, 2:12].tolist()
    assert dataset[1]["inputs"].tolist() == noise()[3:11, 12:22].tolist()
    assert [dataset[index]["paired"] for index in range(3)] == [True, False, True]

    sampler, partners = PairSampler(dataset, batch_size=8, seed=0), set()
    assert len(list(sampler)) == len(sampler) == 8
    for epoch in range(4):
        sampler.set_epoch(epoch)
        partners |= {dataset[index]["teacher_inputs"].numpy().tobytes() for index in sampler if index % 3 == 0}
    assert partners == {noise(seed=1).tobytes(), noise(seed=2).tobytes()}
