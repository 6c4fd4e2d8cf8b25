# SANet on Res2Net-50 v1b, with its augmentation, trained by partial BCE.
model = dict(
    type="EncoderDecoder",
    data_preprocessor=dict(
        type="mmpolyp.PolypDataPreProcessor",
        batch_augments=[
            dict(type="mmpolyp.ColourExchange"),
            dict(type="mmpolyp.FlipAndTurn"),
            dict(type="mmpolyp.MultiScale", sizes=[256, 288, 320, 352], probs=[0.1, 0.2, 0.3, 0.4]),
        ],
    ),
    backbone=dict(type="mmpolyp.TimmBackbone", model_name="res2net50d.in1k", pretrained=True),
    decode_head=dict(
        type="mmpolyp.SANetHead",
        in_channels=[512, 1024, 2048],
        in_index=[1, 2, 3],
        channels=64,
        num_classes=2,
        out_channels=1,
        threshold=0.5,
        loss_decode=dict(type="mmpolyp.PartialBCELoss"),
    ),
    test_cfg=dict(mode="whole"),
)
