Import:
- models/polyp_small.yml
