# The datasets of `stylecap download`. catalog.py documents the fields, and docs/downloads.md the
# source of each URL and checksum.
groups:
  laptop: [flickr8k, romance, coco, senticap, flickrstyle, multi30k, asset, turkcorpus, onestop,
           taxonomies]
  books: [romance, detective, fairytale, shakespeare]
  lexicons: [framenet, sentiwordnet, taxonomies]

datasets:
  flickr8k:
    description: 8,091 images with five captions each (Hodosh et al. 2013)
    directory: flickr8k
    terms: Non-commercial research and education; the images are subject to Flickr's terms.
    homepage: https://hockenmaier.cs.illinois.edu/Framing_Image_Description/KCCA.html
    resources:
      - url: https://github.com/jbrownlee/Datasets/releases/download/Flickr8k/Flickr8k_text.zip
        path: flickr8k/Flickr8k_text
        size: 2340801
        sha256: 4992ddc8110e9aa49da5bf698522b0c8f11c448814a488584ee6bf040e5137e7
        members:
          "Flickr8k.token.txt": 1
          "Flickr_8k.*Images.txt": 3
      - url: https://github.com/jbrownlee/Datasets/releases/download/Flickr8k/Flickr8k_Dataset.zip
        path: flickr8k
        size: 1115419746
        sha256: 61e4b111d32b24a55b69dafd91f4c3aec07391b7b9217face15dd35d517fe6de
        members:
          "Flicker8k_Dataset/*.jpg": 8091

  coco:
    description: COCO val2017, 5,000 images (Lin et al. 2014)
    directory: coco
    terms: Annotations CC BY 4.0; the images are subject to Flickr's terms.
    homepage: https://cocodataset.org/#termsofuse
    resources:
      - url: http://images.cocodataset.org/annotations/annotations_trainval2017.zip
        path: coco
        size: 252907541
        sha256: 113a836d90195ee1f884e704da6304dfaaecff1f023f49b6ca93c4aaae470268
        members:
          "annotations/captions_val2017.json": 1
          "annotations/instances_val2017.json": 1
      - url: http://images.cocodataset.org/zips/val2017.zip
        path: coco
        size: 815585330
        sha256: 4f7e2ccb2866ec5041993c9cf2a952bbed69647b115d0f74da7ce8f4bef82f05
        members:
          "val2017/*.jpg": 5000

  coco2014:
    description: COCO train2014 and val2014
    directory: coco
    terms: Annotations CC BY 4.0; the images are subject to Flickr's terms.
    homepage: https://cocodataset.org/#termsofuse
    resources:
      - url: http://images.cocodataset.org/annotations/annotations_trainval2014.zip
        path: coco
        size: 252872794
        sha256: 031296bbc80c45a1d1f76bf9a90ead27e94e99ec629208449507a4917a3bf009
        members:
          "annotations/captions_train2014.json": 1
          "annotations/captions_val2014.json": 1
          "annotations/instances_train2014.json": 1
          "annotations/instances_val2014.json": 1
      - &train2014
        url: http://images.cocodataset.org/zips/train2014.zip
        path: coco
        size: 13510573713
        sha256: ede4087e640bddba550e090eae701092534b554b42b05ac33f0300b984b31775
        members:
          "train2014/*.jpg": 82783
      - &val2014
        url: http://images.cocodataset.org/zips/val2014.zip
        path: coco
        size: 6645013297
        sha256: fe9be816052049c34717e077d9e34aa60814a55679f804cd043e3cbee3b9fde0
        members:
          "val2014/*.jpg": 40504

  coco2017:
    description: COCO train2017 and val2017
    directory: coco
    terms: Annotations CC BY 4.0; the images are subject to Flickr's terms.
    homepage: https://cocodataset.org/#termsofuse
    requires: [coco]
    resources:
      - url: http://images.cocodataset.org/annotations/annotations_trainval2017.zip
        path: coco
        size: 252907541
        sha256: 113a836d90195ee1f884e704da6304dfaaecff1f023f49b6ca93c4aaae470268
        members:
          "annotations/captions_train2017.json": 1
          "annotations/instances_train2017.json": 1
      - url: http://images.cocodataset.org/zips/train2017.zip
        path: coco
        size: 19336861798
        sha256: 69a8bb58ea5f8f99d24875f21416de2e9ded3178e903f1f7603e283b9e06d929
        members:
          "train2017/*.jpg": 118287

  coco_karpathy:
    description: Karpathy's split of COCO, with the 2014 images
    directory: coco
    terms: Annotations CC BY 4.0; the images are subject to Flickr's terms.
    homepage: https://cocodataset.org/#termsofuse
    resources:
      - url: https://cs.stanford.edu/people/karpathy/deepimagesent/caption_datasets.zip
        path: coco
        size: 36745453
        sha256: 4cfd70132527b80933105e5829dc9034eaab9573482e2e680abbab6130244817
        members:
          "dataset_coco.json": 1
      - *train2014
      - *val2014

  coco_test2014:
    description: COCO test2014 images and image_info, without captions
    directory: coco
    terms: Annotations CC BY 4.0; the images are subject to Flickr's terms.
    homepage: https://cocodataset.org/#termsofuse
    resources:
      - url: http://images.cocodataset.org/annotations/image_info_test2014.zip
        path: coco
        size: 763464
        sha256: 7cecc66f6b09c1671c1896a1bcc1f35eb09b7fcf00a5c18420a5f0f5983dc8c9
        members:
          "annotations/image_info_test2014.json": 1
      - url: http://images.cocodataset.org/zips/test2014.zip
        path: coco
        size: 6660437059
        sha256: ead40c62230cb2cf70ff4c8b4c70abdc260a7556e77b3282621d06d8e2e35bdf
        members:
          "test2014/*.jpg": 40775

  coco_test2017:
    description: COCO test2017 images and image_info, without captions
    directory: coco
    terms: Annotations CC BY 4.0; the images are subject to Flickr's terms.
    homepage: https://cocodataset.org/#termsofuse
    resources:
      - url: http://images.cocodataset.org/annotations/image_info_test2017.zip
        path: coco
        size: 1144034
        sha256: e52f412dd7195ac8f98d782b44c6dd30ea10241e9f42521f67610fbe055a74f8
        members:
          "annotations/image_info_test2017.json": 1
      - url: http://images.cocodataset.org/zips/test2017.zip
        path: coco
        size: 6646970404
        sha256: c7908c3c9f94ba2f3340ebbeec58c25db6be8774f18d68c2f15d0e369d95baba
        members:
          "test2017/*.jpg": 40670

  senticap:
    description: Positive and negative captions, and their COCO images (Mathews et al. 2016)
    directory: senticap
    terms: No license is stated in the release; cite the paper. The images are subject to Flickr's terms.
    homepage: http://cm.cecs.anu.edu.au/post/senticap/
    requires: [coco]
    images:
      index: senticap/data/senticap_dataset.json
      # The bucket behind images.cocodataset.org, addressed so that it has a TLS certificate.
      base_url: https://s3.amazonaws.com/images.cocodataset.org/val2014/
      directory: coco/val2014
      size: 360000000
    resources:
      - url: http://users.cecs.anu.edu.au/~u4534172/data/Senticap/senticap_dataset.zip
        path: senticap
        size: 1000000
        members:
          "data/senticap_dataset.json": 1

  flickrstyle:
    description: Romantic and humorous captions for Flickr8k (Gan et al. 2017)
    directory: flickrstyle
    terms: No license is stated in the release; cite the paper.
    homepage: https://zhegan27.github.io/Paper.html
    requires: [flickr8k]
    resources:
      - url: https://raw.githubusercontent.com/zhegan27/zhegan27.github.io/aa79060f0ddd06ec3c9d3a7cd17c52ea07ee19a2/Papers/FlickrStyle_v0.9.zip
        path: flickrstyle
        size: 550592
        sha256: 388f9ece7bbcb3f078a8512034cf9b8d6ab468cedc57787b954134c8aca0d781
        members:
          "FlickrStyle_v0.9/*/*_train.txt": 2
          "FlickrStyle_v0.9/*/train*": 2

  multi30k:
    description: Captions in English, German, French and Czech (Elliott et al. 2016)
    directory: multi30k
    terms: Non-commercial research and education, as for Flickr30k.
    homepage: https://github.com/multi30k/dataset
    resources:
      - url: https://github.com/multi30k/dataset/archive/a3d2e0d26b56f3846f66a952536ffed4e401d05a.zip
        path: multi30k
        size: 19400000
        content_sha256: 94bb06fd80a908cf676340579fb7e76a0e548957dadcdde822728212c2c81c32
        members:
          "data/task1/raw/*.gz": 22
          "data/task1/image_splits/*.txt": 6
          "data/task2/raw/*.gz": 30
          "data/task2/image_splits/*.txt": 4

  onestop:
    description: OneStopEnglish, 189 articles at three reading levels (Vajjala and Lučić 2018)
    directory: onestopenglish
    terms: CC BY-SA 4.0.
    homepage: https://github.com/nishkalavallabhi/OneStopEnglishCorpus
    resources:
      - url: https://github.com/nishkalavallabhi/OneStopEnglishCorpus/archive/37f8db3945cd2f3cc0caafe45674147b224349be.zip
        path: onestopenglish
        size: 31700000
        content_sha256: d2ea6f2779c722c08006710d42361587c7411996c9355fa35ef62a72c3f53534
        members:
          "Texts-SeparatedByReadingLevel/*-Txt/*.txt": 567
          "LICENSE.markdown": 1

  asset:
    description: ASSET, ten simplifications of 2,359 sentences (Alva-Manchego et al. 2020)
    directory: simplification/asset/dataset
    terms: CC BY-NC 4.0.
    homepage: https://github.com/facebookresearch/asset
    resources:
      - url: https://github.com/facebookresearch/asset/archive/9d659040d0d8942dbc4cd65cf357563b43fd9ab4.zip
        path: simplification/asset
        size: 1500000
        content_sha256: 06019d6a57a861da874965ce43842fa2b7374d2d4732dad4793a5123a6645ad8
        members:
          "dataset/asset.*": 22
          "LICENSE": 1

  turkcorpus:
    description: TurkCorpus's test set, and PBMT-R's output on it (Xu et al. 2016)
    directory: simplification/turkcorpus
    terms: GPL-3.0, as part of EASSE.
    homepage: https://github.com/feralvam/easse
    resources:
      - url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/test.truecase.detok.orig
        path: simplification/turkcorpus/test.truecase.detok.orig
        size: 43746
        sha256: b5a794c4099ee24c8412d30bd2336fe8d587e571b0f38c0c923ddf8641ae6c2e
      - url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/test.truecase.detok.simp.0
        path: simplification/turkcorpus/test.truecase.detok.simp.0
        size: 41173
        sha256: 2e8f64bf4f5a58c5d7a473bbc1b36ae2771598acff767e7d6815391a1608382e
      - url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/test.truecase.detok.simp.1
        path: simplification/turkcorpus/test.truecase.detok.simp.1
        size: 41058
        sha256: c683727c987fc48955d81f207837772b913cd487c17cb9337ccb181454cb543f
      - url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/test.truecase.detok.simp.2
        path: simplification/turkcorpus/test.truecase.detok.simp.2
        size: 41431
        sha256: 7490b54a5736d8a742c873019f7c36b5425bc74b36fc2545fdea3ead49dfd3fd
      - url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/test.truecase.detok.simp.3
        path: simplification/turkcorpus/test.truecase.detok.simp.3
        size: 41013
        sha256: cd7ff9305517282f0555abc722bacbb85c6b0c5bf87a2adb0b1a79af79fd86c3
      - url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/test.truecase.detok.simp.4
        path: simplification/turkcorpus/test.truecase.detok.simp.4
        size: 41229
        sha256: b57581698db1982d8014bcda2a27e60ac06260384f531dfc91541d0ee01b7279
      - url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/test.truecase.detok.simp.5
        path: simplification/turkcorpus/test.truecase.detok.simp.5
        size: 41425
        sha256: 35bb41fb38ffc3cd155050e63557b55b580e59b5492bd1fcd319ade3b57b5854
      - url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/test.truecase.detok.simp.6
        path: simplification/turkcorpus/test.truecase.detok.simp.6
        size: 41539
        sha256: 4b786e3df6f062af311f2b935311f5d083010d878285688072999ec90c1144db
      - url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/test_sets/turkcorpus/test.truecase.detok.simp.7
        path: simplification/turkcorpus/test.truecase.detok.simp.7
        size: 41418
        sha256: 7e110fc10f9aee696fea42c091840561d2b147dd18056ee826363d661befe1d8
      - url: https://raw.githubusercontent.com/feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89/easse/resources/data/system_outputs/turkcorpus/test/tok.low/PBMT-R.tok.low
        path: simplification/system_outputs/turkcorpus/test/tok.low/PBMT-R.tok.low
        size: 43335
        sha256: b8924bf63a425406fbf6eb6693777fdf15a30423354961b32e43d59b9baf8ff3

  romance:
    description: 30 romance novels from Project Gutenberg
    directory: styles/romance
    terms: Public domain in the US; elsewhere, check your country's law.
    homepage: https://github.com/GITenberg
    resources:
      - url: https://raw.githubusercontent.com/GITenberg/Persuasion_105/d408e95fc4098953e8dd8eb7cac6023802cb54f4/105-8.txt
        path: styles/romance/105-8.txt
        size: 495022
        sha256: cce830b4ba2eb09dd95c49bd1a2b55db9d859f21064da933b7f3abab73d02ebe
      - url: https://raw.githubusercontent.com/GITenberg/The-Top-of-the-World_12360/bf678fe34ef4b397e34b96b914379df8955ecbfe/12360.txt
        path: styles/romance/12360.txt
        size: 659204
        sha256: 0f5a2fea1731575e1efab4c30a3ae00dc0d42164d7079307e0047a83842ed4f6
      - url: https://raw.githubusercontent.com/GITenberg/A-Girl-of-the-Limberlost_125/55071468486903598cf34af9389eb153225e1d83/125-0.txt
        path: styles/romance/125-0.txt
        size: 692334
        sha256: f62e9309366fb646cf5d3d16cae7e108acb25effe68517fc3d969278a0a43d73
      - url: https://raw.githubusercontent.com/GITenberg/The-Way-of-an-Eagle_12516/c8fb8c2819e1bf677e601420962ce86c23c6975a/12516-8.txt
        path: styles/romance/12516-8.txt
        size: 612847
        sha256: e04b158961c20449756224c779ed365f8e9a1969c8730b7ce4a8a0bd8fb001e4
      - url: https://raw.githubusercontent.com/GITenberg/Jane-Eyre_1260/d8976a3c05269fb2ecb83d4575d82c6c2abe0012/1260.txt
        path: styles/romance/1260.txt
        size: 1070330
        sha256: bc74b04ec70c9283323f5043f3305c4b08e70650a96ca5a9e1c5e5c5b4c0aa9a
      - url: https://raw.githubusercontent.com/GITenberg/Pride-and-Prejudice_1342/81db45c9c48c592f0b77f01fc59e677ad0a5634e/1342-0.txt
        path: styles/romance/1342-0.txt
        size: 724725
        sha256: 48e0522844402a86a3ea98f0947ba85ea54838db3c59022299298ed968a5a163
      - url: https://raw.githubusercontent.com/GITenberg/The-Girl-from-Montana_15274/4c45b5dc483cb0d211db4e737263f86ffa4d2c14/15274-8.txt
        path: styles/romance/15274-8.txt
        size: 368510
        sha256: 87af49ce6609b38b3d7711c5b7c5031e2c93de50ff3dec796d5535534c4217bf
      - url: https://raw.githubusercontent.com/GITenberg/Daddy-Long-Legs_157/74214c9cd5313b5243495bb7a9aac663972ef61c/157.txt
        path: styles/romance/157.txt
        size: 240695
        sha256: df31b78ce22d43f766f0de551d10df003064f85a168dd4b6d7b18348a9bfdb45
      - url: https://raw.githubusercontent.com/GITenberg/The-Amazing-Interlude_1590/e24b00fdd6f49218e9b6865bdae624cbca193fe2/1590-8.txt
        path: styles/romance/1590-8.txt
        size: 412147
        sha256: e793b163157e1bb52d74c3470eafba7588364c8a41ba214624f316a118280f8d
      - url: https://raw.githubusercontent.com/GITenberg/Dawn-O-Hara--The-Girl-Who-Laughed_1602/32fcdf365a9b3e804945c5e0e590d55e5f11c990/1602-0.txt
        path: styles/romance/1602-0.txt
        size: 366231
        sha256: 1d12649cf157d7131312bbd3093b0cc02b3bdb343fab393d1dfa18eafad0b758
      - url: https://raw.githubusercontent.com/GITenberg/The-Enchanted-April_16389/61ed8d345b79af781c27724eb1b2536441c3b7d5/16389-8.txt
        path: styles/romance/16389-8.txt
        size: 469787
        sha256: 413f0723e02d87311d21fdb3019b8898b2ce6a306ca09ea45fa66710398de21d
      - url: https://raw.githubusercontent.com/GITenberg/The-Second-Honeymoon_17446/478efabb30576aac058ec5650192b00e49ea3d41/17446-8.txt
        path: styles/romance/17446-8.txt
        size: 369903
        sha256: ff8b79a347d96513c71b9c61c6fc113b6533367d4c52f68ff859706f3f87e8a7
      - url: https://raw.githubusercontent.com/GITenberg/The-Call-of-the-Canyon_1881/d621d043a837206698e8aa6042c99d5752d35dd1/1881-0.txt
        path: styles/romance/1881-0.txt
        size: 443759
        sha256: 50add9f5f63b71281883bb30f117077223aa6f98bf3c88bfe45dd82239cefcf2
      - url: https://raw.githubusercontent.com/GITenberg/Man-and-Maid_20512/64c2b817f7ce568e21026bd2f92809b15fe67fb7/20512-8.txt
        path: styles/romance/20512-8.txt
        size: 452484
        sha256: e4d331a14bc9739f34cb291693a2af93cec54e5b9476cd09f4844325b32771a5
      - url: https://raw.githubusercontent.com/GITenberg/Jill-the-Reckless_20533/7f729d5ec92d708927947f39bf36346f12584ec0/20533-8.txt
        path: styles/romance/20533-8.txt
        size: 668804
        sha256: 98f90b8534d083b90aaa8e771baca9ea9387a65bdf5ad6ec02e52346aa7bfb22
      - url: https://raw.githubusercontent.com/GITenberg/A-Damsel-in-Distress_2233/48afd34953f7098879b5937600ed428879097b7f/2233-8.txt
        path: styles/romance/2233-8.txt
        size: 459065
        sha256: abbca92de05ca316f0bda004089a64973c08438d2c82fd3e021af30abeb32612
      - url: https://raw.githubusercontent.com/GITenberg/A-Room-with-a-View_2641/90bad31bed449399805e2362384131a48cf52826/2641-0.txt
        path: styles/romance/2641-0.txt
        size: 414822
        sha256: dd1a3a13e13d56ecb7c4f24c02860971d49eabe5abaaaf29a82d1dc287c3083b
      - url: https://raw.githubusercontent.com/GITenberg/Cloudy-Jewel_30006/461ea0298fc5cb688cd2ab0924627f0217925abb/30006-8.txt
        path: styles/romance/30006-8.txt
        size: 564396
        sha256: 6a687f5e1b7cc0963813cf2ff9efcaf104f63d8442cecaeb56bf9015eec2c7ad
      - url: https://raw.githubusercontent.com/GITenberg/The-Phantom-Lover_30286/036d02061f1cb786341cafd4fc579707217eca0c/30286-8.txt
        path: styles/romance/30286-8.txt
        size: 537798
        sha256: f036cdada1f2f30a58ff55d7a140c9c80e4c853bf9ec0a42b7ff0b6a80fd4f9f
      - url: https://raw.githubusercontent.com/GITenberg/Exit-Betty_30759/b4e99b78e397db22211463d304f95fa03fc13c4f/30759-8.txt
        path: styles/romance/30759-8.txt
        size: 315051
        sha256: 84414498b909736744b882e4153b2646f266a28872f11b8a17fd7a55d7329dde
      - url: https://raw.githubusercontent.com/GITenberg/Miss-Billy_3266/94b147c44dbc224d6432658453197535447ea98b/3266-0.txt
        path: styles/romance/3266-0.txt
        size: 344499
        sha256: a7dcaf889c84f1dc869f754d4552a7dda96d96431e622dc636a76387baee4cf4
      - url: https://raw.githubusercontent.com/GITenberg/The-Enchanted-Barn_34426/79ecb6881292839e71aac6f82252cfa8dc6758c7/34426-8.txt
        path: styles/romance/34426-8.txt
        size: 536897
        sha256: 45ec842be5a4185a8dbbf41b5ea944372ef4f2d50753ea26007d5e9c19ca6143
      - url: https://raw.githubusercontent.com/GITenberg/The-Black-MothA-Romance-of-the-XVIIIth-Century_38703/649ea5720bb28974c8f2b36bab2fd39b683e4990/38703-8.txt
        path: styles/romance/38703-8.txt
        size: 554036
        sha256: d8d24cbdf2eb43b428a6a182132a9690ba3b542ee427de82344be6c5f3ec7afd
      - url: https://raw.githubusercontent.com/GITenberg/Anne-of-the-Island_51/abbc21d3227bebbe62a3aaf05c6aaeb2a0520c9e/51-0.txt
        path: styles/romance/51-0.txt
        size: 469230
        sha256: 58032dcd74f80c97ab50003a86a6d0ee400e9a630d0e78e7b14011bb3b1e0b38
      - url: https://raw.githubusercontent.com/GITenberg/Anne-s-House-of-Dreams_544/0b1b34ffb32cd8937ae1ed3fe33272bd25037b13/544.txt
        path: styles/romance/544.txt
        size: 467914
        sha256: 10b7d4c9c0144afd92721c06f41b8d4270b292a0cf1b8bc98f9d2fdad099e5d5
      - url: https://raw.githubusercontent.com/GITenberg/The-Blue-Castle-a-novel_67979/121b818df97888b3031ab72c80f528ae4f1b5041/67979-0.txt
        path: styles/romance/67979-0.txt
        size: 417549
        sha256: 34c9792ad17cc058c591f6497722e276271bca04b99c31461dee157f7d6f0f9e
      - url: https://raw.githubusercontent.com/GITenberg/The-Sheik-A-Novel_7031/7edba383e3408e29db643e531f66f3b32547c56c/7031.txt
        path: styles/romance/7031.txt
        size: 513680
        sha256: 9570e5309e21e98ec2d4b8b408a2f8aa52aeb34b991cc91e196c123ab6e8b310
      - url: https://raw.githubusercontent.com/GITenberg/The-Adventures-of-Sally_7464/3b0bf51e2dd4c339bfc887ca3d49a3311ed799a6/7464-0.txt
        path: styles/romance/7464-0.txt
        size: 472348
        sha256: 4ea59b9bd0d882bd807d02e7f870a02d6336017f09eee990c2cb01634dad92b1
      - url: https://raw.githubusercontent.com/GITenberg/Wuthering-Heights_768/7f246b8eba2cf744e757f7425c90ad362ecb8a99/768.txt
        path: styles/romance/768.txt
        size: 681637
        sha256: 2ff1cd2fa12ecff82da679e889ca7645e132e7bcfd55768ea42a955abe12c1e1
      - url: https://raw.githubusercontent.com/GITenberg/Star-Dust--A-Story-of-an-American-Girl_9858/2270fdbbf7923867ff2342fba897b8c4f15f9d68/9858-8.txt
        path: styles/romance/9858-8.txt
        size: 692395
        sha256: 584c054bd2da0bf21632570c91d80044b2d9eeb378478a8e2e7154c15bab9eb2

  detective:
    description: Two Sherlock Holmes books from Project Gutenberg
    directory: styles/detective
    terms: Public domain in the US; elsewhere, check your country's law.
    homepage: https://github.com/GITenberg
    resources:
      - url: https://raw.githubusercontent.com/GITenberg/The-Adventures-of-Sherlock-Holmes_1661/7e5dd2703fbf503c004063e96ab7c61262375e5f/1661-8.txt
        path: styles/detective/1661-8.txt
        size: 594951
        sha256: 87a68129bb1dd7c2eecca7a98f97c27bd507d9901a5e1115de765745a127a82e
      - url: https://raw.githubusercontent.com/GITenberg/The-Hound-of-the-Baskervilles_2852/bb11a2bd7e3cda991b7f83936e811a0f472c089c/2852-0.txt
        path: styles/detective/2852-0.txt
        size: 352886
        sha256: c8a61868388cafca2c76d1d82ee610d24b2bb09913ba6da936c4aca94eb1d1e4

  fairytale:
    description: Two collections of fairy tales from Project Gutenberg
    directory: styles/fairytale
    terms: Public domain in the US; elsewhere, check your country's law.
    homepage: https://github.com/GITenberg
    resources:
      - url: https://raw.githubusercontent.com/GITenberg/Grimms-Fairy-Tales_2591/9991a30953853be9b40751408c3ad0d3af314fb7/2591-0.txt
        path: styles/fairytale/2591-0.txt
        size: 560166
        sha256: 3090ed9c87b91509ee59a4d8124cc9f09b80d513c446124059bdb6f214a4481b
      - url: https://raw.githubusercontent.com/GITenberg/The-Blue-Fairy-Book_503/4d594f378f0dcaa61acc1791fafc6e6b0053ea41/503-0.txt
        path: styles/fairytale/503-0.txt
        size: 774841
        sha256: 1dc3c13543d1a3b7baaa76f84dd45f444652cad9ea434c4849c32b66f073a29b

  shakespeare:
    description: Three plays by Shakespeare from Project Gutenberg
    directory: styles/shakespeare
    terms: Public domain in the US; elsewhere, check your country's law.
    homepage: https://github.com/GITenberg
    resources:
      - url: https://raw.githubusercontent.com/GITenberg/Romeo-and-Juliet_1513/d103ea1f3c56a40e64a2a9f643160a94f18077d6/1513-0.txt
        path: styles/shakespeare/1513-0.txt
        size: 169928
        sha256: e2ad1b1ca0350566f32760e31422fdc2437bc5a698f7277628c20b3fd42d5b83
      - url: https://raw.githubusercontent.com/GITenberg/A-Midsummer-Night-s-Dream_1514/717d39d18bd2b0eb39d13f02b90e8a58edf51a63/1514.txt
        path: styles/shakespeare/1514.txt
        size: 112128
        sha256: e34f93c0ae2514212474155440d64e821e8d5adfe8f268ac726179dd3e6f67e5
      - url: https://raw.githubusercontent.com/GITenberg/Macbeth_1533/12da8bdadb2f88877c12cf6e35097cfbb5e10570/1533.txt
        path: styles/shakespeare/1533.txt
        size: 119888
        sha256: 5a5a16cd133ef886f05fefddb17459131c746fae0ea7c01fcb8771bea99bc0c6

  framenet:
    description: FrameNet 1.7's lexical units and frame relations (ICSI)
    directory: lexicons/fndata-1.7
    terms: CC BY 3.0.
    homepage: https://framenet.icsi.berkeley.edu
    resources:
      - url: https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/framenet_v17.zip
        path: lexicons/fndata-1.7
        size: 100000000
        sha256: 22f6aad6fb799ba4dbed0440714e1118442ad7d7345351de37428581284f471c
        members:
          "luIndex.xml": 1
          "frRelation.xml": 1

  sentiwordnet:
    description: SentiWordNet 3.0, for `stylecap pairs --lexicon`
    directory: lexicons/sentiwordnet
    terms: CC BY-SA 4.0.
    homepage: https://github.com/aesuli/SentiWordNet
    resources:
      - url: https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/sentiwordnet.zip
        path: lexicons/sentiwordnet
        size: 5000000
        sha256: b66876a17aaeb4c7c7c8d2f5bb2cf91fde16e1b76e2421e5480fedd17ad248c1
        members:
          "SentiWordNet_3.0.0.txt": 1

  taxonomies:
    description: The Mammal Diversity Database, and the AOS checklist of birds
    directory: lexicons/taxonomy
    terms: Mammals under the MIT license; birds under the American Ornithological Society's terms.
    homepage: https://checklist.americanornithology.org
    resources:
      - url: https://raw.githubusercontent.com/mammaldiversity/mammaldiversity.github.io/edb9e09351693e782f5313c4097ebfa75584252e/assets/data/mdd.csv
        path: lexicons/taxonomy/mdd.csv
        size: 1834661
        sha256: c342ec1384ad9f023d26a875183768d11fdbac358f61f27a917ce9f5acb22254
      - url: https://checklist.americanornithology.org/taxa.csv
        path: lexicons/taxonomy/NACC_list_species.csv
        size: 320000

  flickr30k:
    description: 31,783 images with five captions each (Young et al. 2014)
    directory: flickr30k
    terms: Non-commercial research and education; the images are subject to Flickr's terms.
    homepage: https://shannon.cs.illinois.edu/DenotationGraph/
    instructions: >-
      Request it at https://forms.illinois.edu/sec/229675, and put flickr30k-images/ and
      results_20130124.token in {directory}. For Karpathy's split, add dataset_flickr30k.json from
      https://cs.stanford.edu/people/karpathy/deepimagesent/caption_datasets.zip

  newsela:
    description: News articles at several reading levels
    directory: newsela
    terms: Licensed by Newsela on request; no redistribution.
    homepage: https://newsela.com/data
    instructions: >-
      Request access at that page, and put articles_metadata.csv and articles/ in {directory}. The
      open alternative is `stylecap download onestop`.

  bookcorpus:
    description: The novels of the SemStyle paper (Zhu et al. 2015)
    directory: bookcorpus
    terms: The books are under copyright, and the corpus has no official download.
    homepage: https://yknzhu.wixsite.com/mbweb
    instructions: >-
      If you have a copy, put books_txt_full/ in {directory}. books_large_p1.txt and
      books_large_p2.txt have no genres: pass their directory as a style of its own. The open alternative is `stylecap download romance`.

  wikipedia:
    description: Sentence pairs from Simple English Wikipedia (Kauchak 2013)
    directory: simplification/kauchak2013
    terms: Wikipedia's text is under CC BY-SA.
    homepage: https://cs.pomona.edu/~dkauchak/simplification/
    instructions: >-
      Download the sentence-aligned data from that page. Save the complex and the simple sentences,
      one per line, as normal.dev and simple.dev in {directory}. To train without them, set
      'data.train=[onestop,asset]'.
