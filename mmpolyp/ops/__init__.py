"""Pure torch functions: losses, affinity and batched augmentation."""
