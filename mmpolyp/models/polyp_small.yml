Collections:
- Name: polyp_small
Models:
- Name: polyp_small
  In Collection: polyp_small
  Metadata:
    Format Version: 1
    Task: segmentation
    Parameters: 3743237
    File Size: 7708980
    SHA256: 0138bc0469912e1992c2cb628a2dd54e6671ef84cd3af0b897d0a088a1c17380
  Results:
  - Task: Semantic Segmentation
    Dataset: val
    Metrics:
      Dice: 0.8692
      IoU: 0.803
  - Task: Semantic Segmentation
    Dataset: test-kvasir
    Metrics:
      Dice: 0.8771
      IoU: 0.8069
  - Task: Semantic Segmentation
    Dataset: test-clinicdb
    Metrics:
      Dice: 0.8514
      IoU: 0.7793
  Config: models/polyp_small.json
  Weights: models/polyp_small.safetensors
