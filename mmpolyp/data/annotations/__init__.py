"""Reading and writing the files of LabelMe, CVAT and Label Studio."""
