# What the methods paragraph may cite, by the citation in the text, with the fields of BibTeX.
Hanley and McNeil 1982:
  author: Hanley, J. A. and McNeil, B. J.
  title: The meaning and use of the area under a receiver operating characteristic (ROC) curve
  journal: Radiology
  volume: '143'
  pages: 29-36
  doi: 10.1148/radiology.143.1.7063747
Boyd, Eng and Page 2013:
  author: Boyd, K. and Eng, K. H. and Page, C. D.
  title: 'Area under the precision-recall curve: point estimates and confidence intervals'
  booktitle: Machine Learning and Knowledge Discovery in Databases (ECML PKDD 2013), Lecture Notes in Computer Science
  volume: '8190'
  pages: 451-466
  doi: 10.1007/978-3-642-40994-3_29
McClish 1989:
  author: McClish, D. K.
  title: Analyzing a portion of the ROC curve
  journal: Medical Decision Making
  volume: '9'
  pages: 190-195
  doi: 10.1177/0272989X8900900307
Manning, Raghavan and Schütze 2008:
  author: Manning, C. D. and Raghavan, P. and Schütze, H.
  title: Introduction to Information Retrieval
  publisher: Cambridge University Press
  doi: 10.1017/CBO9780511809071
Truchon and Bayly 2007:
  author: Truchon, J.-F. and Bayly, C. I.
  title: 'Evaluating virtual screening methods: good and bad metrics for the “early recognition” problem'
  journal: Journal of Chemical Information and Modeling
  volume: '47'
  pages: 488-508
  doi: 10.1021/ci600426e
Järvelin and Kekäläinen 2002:
  author: Järvelin, K. and Kekäläinen, J.
  title: Cumulated gain-based evaluation of IR techniques
  journal: ACM Transactions on Information Systems
  volume: '20'
  pages: 422-446
  doi: 10.1145/582415.582418
Altman and Bland 1994a:
  author: Altman, D. G. and Bland, J. M.
  title: 'Diagnostic tests 1: sensitivity and specificity'
  journal: BMJ
  volume: '308'
  pages: '1552'
  doi: 10.1136/bmj.308.6943.1552
Altman and Bland 1994b:
  author: Altman, D. G. and Bland, J. M.
  title: 'Diagnostic tests 2: predictive values'
  journal: BMJ
  volume: '309'
  pages: '102'
  doi: 10.1136/bmj.309.6947.102
van Rijsbergen 1979:
  author: van Rijsbergen, C. J.
  title: Information Retrieval
  publisher: Butterworths
  edition: 2nd
Matthews 1975:
  author: Matthews, B. W.
  title: Comparison of the predicted and observed secondary structure of T4 phage lysozyme
  journal: Biochimica et Biophysica Acta (BBA) - Protein Structure
  volume: '405'
  pages: 442-451
  doi: 10.1016/0005-2795(75)90109-9
Gorodkin 2004:
  author: Gorodkin, J.
  title: Comparing two K-category assignments by a K-category correlation coefficient
  journal: Computational Biology and Chemistry
  volume: '28'
  pages: 367-374
  doi: 10.1016/j.compbiolchem.2004.09.006
Sokolova and Lapalme 2009:
  author: Sokolova, M. and Lapalme, G.
  title: A systematic analysis of performance measures for classification tasks
  journal: Information Processing & Management
  volume: '45'
  pages: 427-437
  doi: 10.1016/j.ipm.2009.03.002
Brodersen et al. 2010:
  author: Brodersen, K. H. and Ong, C. S. and Stephan, K. E. and Buhmann, J. M.
  title: The balanced accuracy and its posterior distribution
  booktitle: Proceedings of the 20th International Conference on Pattern Recognition
  pages: 3121-3124
  doi: 10.1109/ICPR.2010.764
Glas et al. 2003:
  author: Glas, A. S. and Lijmer, J. G. and Prins, M. H. and others
  title: 'The diagnostic odds ratio: a single indicator of test performance'
  journal: Journal of Clinical Epidemiology
  volume: '56'
  pages: 1129-1135
  doi: 10.1016/S0895-4356(03)00177-X
Deeks and Altman 2004:
  author: Deeks, J. J. and Altman, D. G.
  title: 'Diagnostic tests 4: likelihood ratios'
  journal: BMJ
  volume: '329'
  pages: 168-169
  doi: 10.1136/bmj.329.7458.168
Brier 1950:
  author: Brier, G. W.
  title: Verification of forecasts expressed in terms of probability
  journal: Monthly Weather Review
  volume: '78'
  pages: 1-3
  doi: 10.1175/1520-0493(1950)078<0001:VOFEIT>2.0.CO;2
Good 1952:
  author: Good, I. J.
  title: Rational decisions
  journal: Journal of the Royal Statistical Society, Series B
  volume: '14'
  pages: 107-114
  doi: 10.1111/j.2517-6161.1952.tb00104.x
Naeini, Cooper and Hauskrecht 2015:
  author: Naeini, M. P. and Cooper, G. F. and Hauskrecht, M.
  title: Obtaining well calibrated probabilities using Bayesian binning
  booktitle: Proceedings of the 29th AAAI Conference on Artificial Intelligence
  pages: 2901-2907
  doi: 10.1609/aaai.v29i1.9602
Archer et al. 2021:
  author: Archer, L. and Snell, K. I. E. and Ensor, J. and others
  title: Minimum sample size for external validation of a clinical prediction model with a continuous outcome
  journal: Statistics in Medicine
  volume: '40'
  pages: 133-146
  doi: 10.1002/sim.8766
Austin and Steyerberg 2019:
  author: Austin, P. C. and Steyerberg, E. W.
  title: The Integrated Calibration Index (ICI) and related metrics for quantifying the calibration of logistic regression models
  journal: Statistics in Medicine
  volume: '38'
  pages: 4051-4065
  doi: 10.1002/sim.8281
Van Calster et al. 2016:
  author: Van Calster, B. and Nieboer, D. and Vergouwe, Y. and others
  title: 'A calibration hierarchy for risk models was defined: from utopia to empirical data'
  journal: Journal of Clinical Epidemiology
  volume: '74'
  pages: 167-176
  doi: 10.1016/j.jclinepi.2015.12.005
Cox 1958:
  author: Cox, D. R.
  title: Two further applications of a model for binary regression
  journal: Biometrika
  volume: '45'
  pages: 562-565
  doi: 10.1093/biomet/45.3-4.562
Debray et al. 2017:
  author: Debray, T. P. A. and Damen, J. A. A. G. and Snell, K. I. E. and others
  title: A guide to systematic review and meta-analysis of prediction model performance
  journal: BMJ
  volume: '356'
  pages: i6460
  doi: 10.1136/bmj.i6460
Vickers and Elkin 2006:
  author: Vickers, A. J. and Elkin, E. B.
  title: 'Decision curve analysis: a novel method for evaluating prediction models'
  journal: Medical Decision Making
  volume: '26'
  pages: 565-574
  doi: 10.1177/0272989X06295361
Pencina et al. 2008:
  author: Pencina, M. J. and D'Agostino, Sr., R. B. and D'Agostino, Jr., R. B. and Vasan, R. S.
  title: 'Evaluating the added predictive ability of a new marker: from area under the ROC curve to reclassification and beyond'
  journal: Statistics in Medicine
  volume: '27'
  pages: 157-172
  doi: 10.1002/sim.2929
Pencina, D'Agostino and Steyerberg 2011:
  author: Pencina, M. J. and D'Agostino, Sr., R. B. and Steyerberg, E. W.
  title: Extensions of net reclassification improvement calculations to measure usefulness of new biomarkers
  journal: Statistics in Medicine
  volume: '30'
  pages: 11-21
  doi: 10.1002/sim.4085
Harrell, Lee and Mark 1996:
  author: Harrell, F. E. and Lee, K. L. and Mark, D. B.
  title: 'Multivariable prognostic models: issues in developing models, evaluating assumptions and adequacy, and measuring and reducing errors'
  journal: Statistics in Medicine
  volume: '15'
  pages: 361-387
  doi: 10.1002/(SICI)1097-0258(19960229)15:4<361::AID-SIM168>3.0.CO;2-4
Uno et al. 2011:
  author: Uno, H. and Cai, T. and Pencina, M. J. and D'Agostino, R. B. and Wei, L. J.
  title: 'On the C-statistics for evaluating overall adequacy of risk prediction procedures with censored survival data'
  journal: Statistics in Medicine
  volume: '30'
  pages: 1105-1117
  doi: 10.1002/sim.4154
Wolbers et al. 2009:
  author: Wolbers, M. and Koller, M. T. and Witteman, J. C. M. and Steyerberg, E. W.
  title: 'Prognostic models with competing risks: methods and application to coronary risk prediction'
  journal: Epidemiology
  volume: '20'
  pages: 555-561
  doi: 10.1097/EDE.0b013e3181a39056
Wolbers et al. 2014:
  author: Wolbers, M. and Blanche, P. and Koller, M. T. and Witteman, J. C. M. and Gerds, T. A.
  title: 'Concordance for prognostic models with competing risks'
  journal: Biostatistics
  volume: '15'
  pages: 526-539
  doi: 10.1093/biostatistics/kxt059
Blanche, Dartigues and Jacqmin-Gadda 2013:
  author: Blanche, P. and Dartigues, J.-F. and Jacqmin-Gadda, H.
  title: 'Estimating and comparing time-dependent areas under receiver operating characteristic curves for censored event times with competing risks'
  journal: Statistics in Medicine
  volume: '32'
  pages: 5381-5397
  doi: 10.1002/sim.5958
Graf et al. 1999:
  author: Graf, E. and Schmoor, C. and Sauerbrei, W. and Schumacher, M.
  title: 'Assessment and comparison of prognostic classification schemes for survival data'
  journal: Statistics in Medicine
  volume: '18'
  pages: 2529-2545
  doi: 10.1002/(SICI)1097-0258(19990915/30)18:17/18<2529::AID-SIM274>3.0.CO;2-5
Kattan and Gerds 2018:
  author: Kattan, M. W. and Gerds, T. A.
  title: 'The index of prediction accuracy: an intuitive measure useful for evaluating risk prediction models'
  journal: Diagnostic and Prognostic Research
  volume: '2'
  pages: '7'
  doi: 10.1186/s41512-018-0029-2
McLernon et al. 2023:
  author: McLernon, D. J. and Giardiello, D. and Van Calster, B. and others
  title: 'Assessing performance and clinical usefulness in prediction models with survival outcomes: practical guidance for Cox proportional hazards models'
  journal: Annals of Internal Medicine
  volume: '176'
  pages: 105-114
  doi: 10.7326/M22-0844
van Geloven et al. 2022:
  author: van Geloven, N. and Giardiello, D. and Bonneville, E. F. and others
  title: 'Validation of prediction models in the presence of competing risks: a guide through modern methods'
  journal: BMJ
  volume: '377'
  pages: e069249
  doi: 10.1136/bmj-2021-069249
Fine and Gray 1999:
  author: Fine, J. P. and Gray, R. J.
  title: 'A proportional hazards model for the subdistribution of a competing risk'
  journal: Journal of the American Statistical Association
  volume: '94'
  pages: 496-509
  doi: 10.1080/01621459.1999.10474144
Vickers et al. 2008:
  author: Vickers, A. J. and Cronin, A. M. and Elkin, E. B. and Gonen, M.
  title: 'Extensions to decision curve analysis, a novel method for evaluating diagnostic tests, prediction models and molecular markers'
  journal: BMC Medical Informatics and Decision Making
  volume: '8'
  pages: '53'
  doi: 10.1186/1472-6947-8-53
Tango 1998:
  author: Tango, T.
  title: Equivalence test and confidence interval for the difference in proportions for the paired-sample design
  journal: Statistics in Medicine
  volume: '17'
  pages: 891-908
Janssen et al. 2008:
  author: Janssen, K. J. M. and Moons, K. G. M. and Kalkman, C. J. and others
  title: Updating methods improved the performance of a clinical prediction model in new patients
  journal: Journal of Clinical Epidemiology
  volume: '61'
  pages: 76-86
  doi: 10.1016/j.jclinepi.2007.04.018
Cohen 1988:
  author: Cohen, J.
  title: Statistical Power Analysis for the Behavioral Sciences
  publisher: Lawrence Erlbaum Associates
  edition: 2nd
Wand et al. 2021:
  author: Wand, H. and Lambert, S. A. and Tamburro, C. and others
  title: Improving reporting standards for polygenic scores in risk prediction studies
  journal: Nature
  volume: '591'
  pages: 211-219
  doi: 10.1038/s41586-021-03243-6
Cohen 1960:
  author: Cohen, J.
  title: A coefficient of agreement for nominal scales
  journal: Educational and Psychological Measurement
  volume: '20'
  pages: 37-46
  doi: 10.1177/001316446002000104
Fawcett 2006:
  author: Fawcett, T.
  title: An introduction to ROC analysis
  journal: Pattern Recognition Letters
  volume: '27'
  pages: 861-874
Kendall 1945:
  author: Kendall, M. G.
  title: The treatment of ties in ranking problems
  journal: Biometrika
  volume: '33'
  pages: 239-251
Spearman 1904:
  author: Spearman, C.
  title: The proof and measurement of association between two things
  journal: The American Journal of Psychology
  volume: '15'
  pages: 72-101
  doi: 10.2307/1412159
Pearson 1895:
  author: Pearson, K.
  title: Note on regression and inheritance in the case of two parents
  journal: Proceedings of the Royal Society of London
  volume: '58'
  pages: 240-242
  doi: 10.1098/rspl.1895.0041
Kvålseth 1985:
  author: Kvålseth, T. O.
  title: Cautionary note about R²
  journal: The American Statistician
  volume: '39'
  pages: 279-285
  doi: 10.1080/00031305.1985.10479448
Willmott and Matsuura 2005:
  author: Willmott, C. J. and Matsuura, K.
  title: Advantages of the mean absolute error (MAE) over the root mean square error (RMSE) in assessing average model performance
  journal: Climate Research
  volume: '30'
  pages: 79-82
  doi: 10.3354/cr030079
Efron and Tibshirani 1993:
  author: Efron, B. and Tibshirani, R. J.
  title: An Introduction to the Bootstrap
  publisher: Chapman & Hall
Efron and Stein 1981:
  author: Efron, B. and Stein, C.
  title: The jackknife estimate of variance
  journal: The Annals of Statistics
  volume: '9'
  pages: 586-596
  doi: 10.1214/aos/1176345462
Satterthwaite 1946:
  author: Satterthwaite, F. E.
  title: An approximate distribution of estimates of variance components
  journal: Biometrics Bulletin
  volume: '2'
  pages: 110-114
  doi: 10.2307/3002019
DeLong, DeLong and Clarke-Pearson 1988:
  author: DeLong, E. R. and DeLong, D. M. and Clarke-Pearson, D. L.
  title: 'Comparing the areas under two or more correlated receiver operating characteristic curves: a nonparametric approach'
  journal: Biometrics
  volume: '44'
  pages: 837-845
  doi: 10.2307/2531595
Field and Welsh 2007:
  author: Field, C. A. and Welsh, A. H.
  title: Bootstrapping clustered data
  journal: Journal of the Royal Statistical Society, Series B
  volume: '69'
  pages: 369-390
  doi: 10.1111/j.1467-9868.2007.00593.x
Holm 1979:
  author: Holm, S.
  title: A simple sequentially rejective multiple test procedure
  journal: Scandinavian Journal of Statistics
  volume: '6'
  pages: 65-70
Dunn 1961:
  author: Dunn, O. J.
  title: Multiple comparisons among means
  journal: Journal of the American Statistical Association
  volume: '56'
  pages: 52-64
  doi: 10.1080/01621459.1961.10482090
Benjamini and Hochberg 1995:
  author: Benjamini, Y. and Hochberg, Y.
  title: 'Controlling the false discovery rate: a practical and powerful approach to multiple testing'
  journal: Journal of the Royal Statistical Society, Series B
  volume: '57'
  pages: 289-300
  doi: 10.1111/j.2517-6161.1995.tb02031.x
Benjamini and Yekutieli 2001:
  author: Benjamini, Y. and Yekutieli, D.
  title: The control of the false discovery rate in multiple testing under dependency
  journal: The Annals of Statistics
  volume: '29'
  pages: 1165-1188
  doi: 10.1214/aos/1013699998
Wilson 1927:
  author: Wilson, E. B.
  title: Probable inference, the law of succession, and statistical inference
  journal: Journal of the American Statistical Association
  volume: '22'
  pages: 209-212
  doi: 10.1080/01621459.1927.10502953
Youden 1950:
  author: Youden, W. J.
  title: Index for rating diagnostic tests
  journal: Cancer
  volume: '3'
  pages: 32-35
  doi: 10.1002/1097-0142(1950)3:1<32::AID-CNCR2820030106>3.0.CO;2-3
Cox 1972:
  author: Cox, D. R.
  title: Regression models and life-tables
  journal: Journal of the Royal Statistical Society, Series B
  volume: 34
  pages: 187-220
Efron 1977:
  author: Efron, B.
  title: The efficiency of Cox's likelihood function for censored data
  journal: Journal of the American Statistical Association
  volume: 72
  pages: 557-565
  doi: 10.1080/01621459.1977.10480613
Schemper and Smith 1996:
  author: Schemper, M. and Smith, T. L.
  title: A note on quantifying follow-up in studies of failure time
  journal: Controlled Clinical Trials
  volume: 17
  pages: 343-346
van Houwelingen 2000:
  author: van Houwelingen, H. C.
  title: Validation, calibration, revision and combination of prognostic survival models
  journal: Statistics in Medicine
  volume: 19
  pages: 3401-3415
Platt 1999:
  author: Platt, J. C.
  title: Probabilistic outputs for support vector machines and comparisons to regularized likelihood methods
  booktitle: Advances in Large Margin Classifiers
  pages: 61-74
Zadrozny and Elkan 2002:
  author: Zadrozny, B. and Elkan, C.
  title: Transforming classifier scores into accurate multiclass probability estimates
  booktitle: Proceedings of the Eighth ACM SIGKDD International Conference on Knowledge Discovery and Data Mining
  pages: 694-699
  doi: 10.1145/775047.775151
Guo et al. 2017:
  author: Guo, C. and Pleiss, G. and Sun, Y. and Weinberger, K. Q.
  title: On calibration of modern neural networks
  booktitle: Proceedings of the 34th International Conference on Machine Learning, PMLR
  volume: '70'
  pages: 1321-1330
Smith and Waterman 1981:
  author: Smith, T. F. and Waterman, M. S.
  title: Identification of common molecular subsequences
  journal: Journal of Molecular Biology
  volume: '147'
  pages: 195-197
  doi: 10.1016/0022-2836(81)90087-5
Steinegger and Söding 2017:
  author: Steinegger, M. and Söding, J.
  title: MMseqs2 enables sensitive protein sequence searching for the analysis of massive data sets
  journal: Nature Biotechnology
  volume: '35'
  pages: 1026-1028
  doi: 10.1038/nbt.3988
Pedregosa et al. 2011:
  author: Pedregosa, F. and Varoquaux, G. and Gramfort, A. and others
  title: 'Scikit-learn: machine learning in Python'
  journal: Journal of Machine Learning Research
  volume: '12'
  pages: 2825-2830
Box, Hunter and Hunter 2005:
  author: Box, G. E. P. and Hunter, J. S. and Hunter, W. G.
  title: 'Statistics for Experimenters: Design, Innovation, and Discovery'
  publisher: Wiley
  edition: 2nd
Kapoor and Narayanan 2023:
  author: Kapoor, S. and Narayanan, A.
  title: Leakage and the reproducibility crisis in machine-learning-based science
  journal: Patterns
  volume: '4'
  pages: '100804'
  doi: 10.1016/j.patter.2023.100804
Grimm et al. 2015:
  author: Grimm, D. G. and Azencott, C.-A. and Aicheler, F. and others
  title: The evaluation of tools used to predict the impact of missense variants is hindered by two types of circularity
  journal: Human Mutation
  volume: '36'
  pages: 513-523
  doi: 10.1002/humu.22768
Collins et al. 2024:
  author: Collins, G. S. and Moons, K. G. M. and Dhiman, P. and others
  title: 'TRIPOD+AI statement: updated guidance for reporting clinical prediction models that use regression or machine learning methods'
  journal: BMJ
  volume: '385'
  pages: e078378
  doi: 10.1136/bmj-2023-078378
Walsh et al. 2021:
  author: Walsh, I. and Fishman, D. and Garcia-Gasulla, D. and others
  title: 'DOME: recommendations for supervised machine learning validation in biology'
  journal: Nature Methods
  volume: '18'
  pages: 1122-1127
  doi: 10.1038/s41592-021-01205-4
Cameron, Gelbach and Miller 2011:
  author: Cameron, A. C. and Gelbach, J. B. and Miller, D. L.
  title: Robust inference with multiway clustering
  journal: Journal of Business & Economic Statistics
  volume: '29'
  pages: 238-249
Bates, Hastie and Tibshirani 2024:
  author: Bates, S. and Hastie, T. and Tibshirani, R.
  title: 'Cross-validation: what does it estimate and how well does it do it?'
  journal: Journal of the American Statistical Association
  volume: '119'
  pages: 1434-1445
  doi: 10.1080/01621459.2023.2197686
Nadeau and Bengio 2003:
  author: Nadeau, C. and Bengio, Y.
  title: Inference for the generalization error
  journal: Machine Learning
  volume: '52'
  pages: 239-281
  doi: 10.1023/A:1024068626366
Rubin 1987:
  author: Rubin, D. B.
  title: Multiple Imputation for Nonresponse in Surveys
  publisher: Wiley
  doi: 10.1002/9780470316696
Marshall et al. 2009:
  author: Marshall, A. and Altman, D. G. and Holder, R. L. and Royston, P.
  title: 'Combining estimates of interest in prognostic modelling studies after multiple imputation: current practice and guidelines'
  journal: BMC Medical Research Methodology
  volume: '9'
  pages: '57'
  doi: 10.1186/1471-2288-9-57
Knapp and Hartung 2003:
  author: Knapp, G. and Hartung, J.
  title: Improved tests for a random effects meta-regression with a single covariate
  journal: Statistics in Medicine
  volume: '22'
  pages: 2693-2710
  doi: 10.1002/sim.1482
Higgins and Thompson 2002:
  author: Higgins, J. P. T. and Thompson, S. G.
  title: Quantifying heterogeneity in a meta-analysis
  journal: Statistics in Medicine
  volume: '21'
  pages: 1539-1558
  doi: 10.1002/sim.1186
Riley, Higgins and Deeks 2011:
  author: Riley, R. D. and Higgins, J. P. T. and Deeks, J. J.
  title: Interpretation of random effects meta-analyses
  journal: BMJ
  volume: '342'
  pages: d549
  doi: 10.1136/bmj.d549
Hesterberg 2015:
  author: Hesterberg, T. C.
  title: 'What teachers should know about the bootstrap: resampling in the undergraduate statistics curriculum'
  journal: The American Statistician
  volume: '69'
  pages: 371-386
  doi: 10.1080/00031305.2015.1089789
Firth 1993:
  author: Firth, D.
  title: Bias reduction of maximum likelihood estimates
  journal: Biometrika
  volume: '80'
  pages: 27-38
  doi: 10.1093/biomet/80.1.27
Zou 2007:
  author: Zou, G. Y.
  title: Toward using confidence intervals to compare correlations
  journal: Psychological Methods
  volume: '12'
  pages: 399-413
  doi: 10.1037/1082-989X.12.4.399
Horvitz and Thompson 1952:
  author: Horvitz, D. G. and Thompson, D. J.
  title: A generalization of sampling without replacement from a finite universe
  journal: Journal of the American Statistical Association
  volume: '47'
  pages: 663-685
Kish 1965:
  author: Kish, L.
  title: Survey Sampling
  publisher: Wiley
Rust and Rao 1996:
  author: Rust, K. F. and Rao, J. N. K.
  title: Variance estimation for complex surveys using replication techniques
  journal: Statistical Methods in Medical Research
  volume: '5'
  pages: 283-310
Hall 1992:
  author: Hall, P.
  title: On the removal of skewness by transformation
  journal: Journal of the Royal Statistical Society, Series B
  volume: '54'
  pages: 221-228
Korn and Graubard 1998:
  author: Korn, E. L. and Graubard, B. I.
  title: Confidence intervals for proportions with small expected number of positive counts estimated from survey data
  journal: Survey Methodology
  volume: '24'
  pages: 193-201
Harrell 2015:
  author: Harrell, F. E.
  title: 'Regression Modeling Strategies: With Applications to Linear Models, Logistic and Ordinal Regression, and Survival Analysis'
  publisher: Springer
  doi: 10.1007/978-3-319-19425-7
Riley and Collins 2023:
  author: Riley, R. D. and Collins, G. S.
  title: Stability of clinical prediction models developed using statistical or machine learning methods
  journal: Biometrical Journal
  volume: '65'
  pages: e2200302
  doi: 10.1002/bimj.202200302
Choi, Mak and O'Reilly 2020:
  author: Choi, S. W. and Mak, T. S. H. and O'Reilly, P. F.
  title: 'Tutorial: a guide to performing polygenic risk score analyses'
  journal: Nature Protocols
  volume: '15'
  pages: 2759-2772
  doi: 10.1038/s41596-020-0353-1
Nagelkerke 1991:
  author: Nagelkerke, N. J. D.
  title: A note on a general definition of the coefficient of determination
  journal: Biometrika
  volume: '78'
  pages: 691-692
  doi: 10.1093/biomet/78.3.691
Lee et al. 2012:
  author: Lee, S. H. and Goddard, M. E. and Wray, N. R. and Visscher, P. M.
  title: A better coefficient of determination for genetic profile analysis
  journal: Genetic Epidemiology
  volume: '36'
  pages: 214-224
  doi: 10.1002/gepi.21614
Khera et al. 2018:
  author: Khera, A. V. and Chaffin, M. and Aragam, K. G. and others
  title: Genome-wide polygenic scores for common diseases identify individuals with risk equivalent to monogenic mutations
  journal: Nature Genetics
  volume: '50'
  pages: 1219-1224
  doi: 10.1038/s41588-018-0183-z
Notin et al. 2023:
  author: Notin, P. and Kollasch, A. and Ritter, D. and others
  title: 'ProteinGym: large-scale benchmarks for protein fitness prediction and design'
  journal: Advances in Neural Information Processing Systems
  volume: '36'
  pages: 64331-64379
Pejaver et al. 2022:
  author: Pejaver, V. and Byrne, A. B. and Feng, B. J. and others
  title: Calibration of computational tools for missense variant pathogenicity classification and ClinGen recommendations for PP3/BP4 criteria
  journal: American Journal of Human Genetics
  volume: '109'
  pages: 2163-2177
  doi: 10.1016/j.ajhg.2022.10.013
Tavtigian et al. 2018:
  author: Tavtigian, S. V. and Greenblatt, M. S. and Harrison, S. M. and others
  title: Modeling the ACMG/AMP variant classification guidelines as a Bayesian classification framework
  journal: Genetics in Medicine
  volume: '20'
  pages: 1054-1060
  doi: 10.1038/gim.2017.210
Stijnen, Hamza and Özdemir 2010:
  author: Stijnen, T. and Hamza, T. H. and Özdemir, P.
  title: Random effects meta-analysis of event outcome in the framework of the generalized linear mixed model with applications in sparse data
  journal: Statistics in Medicine
  volume: '29'
  pages: 3046-3067
  doi: 10.1002/sim.4040
Efron 1969:
  author: Efron, B.
  title: Student's t-test under symmetry conditions
  journal: Journal of the American Statistical Association
  volume: '64'
  pages: 1278-1302
  doi: 10.1080/01621459.1969.10501056
McSherry and Najork 2008:
  author: McSherry, F. and Najork, M.
  title: Computing information retrieval performance measures efficiently in the presence of tied scores
  booktitle: Advances in Information Retrieval (ECIR 2008), Lecture Notes in Computer Science
  volume: '4956'
  pages: 414-421
  doi: 10.1007/978-3-540-78646-7_38
Park and Marcotte 2012:
  author: Park, Y. and Marcotte, E. M.
  title: Flaws in evaluation schemes for pair-input computational predictions
  journal: Nature Methods
  volume: '9'
  pages: 1134-1136
  doi: 10.1038/nmeth.2259
Zamyatnin 1972:
  author: Zamyatnin, A. A.
  title: Protein volume in solution
  journal: Progress in Biophysics and Molecular Biology
  volume: '24'
  pages: 107-123
  doi: 10.1016/0079-6107(72)90005-3
Kyte and Doolittle 1982:
  author: Kyte, J. and Doolittle, R. F.
  title: A simple method for displaying the hydropathic character of a protein
  journal: Journal of Molecular Biology
  volume: '157'
  pages: 105-132
  doi: 10.1016/0022-2836(82)90515-0
Fay and Feuer 1997:
  author: Fay, M. P. and Feuer, E. J.
  title: 'Confidence intervals for directly standardized rates: a method based on the gamma distribution'
  journal: Statistics in Medicine
  volume: '16'
  pages: 791-801
Henikoff and Henikoff 1992:
  author: Henikoff, S. and Henikoff, J. G.
  title: Amino acid substitution matrices from protein blocks
  journal: Proceedings of the National Academy of Sciences
  volume: '89'
  pages: 10915-10919
  doi: 10.1073/pnas.89.22.10915
Steinegger and Söding 2018:
  author: Steinegger, M. and Söding, J.
  title: Clustering huge protein sequence sets in linear time
  journal: Nature Communications
  volume: '9'
  pages: '2542'
  doi: 10.1038/s41467-018-04964-5
Stiffler et al. 2015:
  author: Stiffler, M. A. and Hekstra, D. R. and Ranganathan, R.
  title: Evolvability as a function of purifying selection in TEM-1 β-lactamase
  journal: Cell
  volume: '160'
  pages: 882-892
  doi: 10.1016/j.cell.2015.01.035
Chawla et al. 2002:
  author: Chawla, N. V. and Bowyer, K. W. and Hall, L. O. and Kegelmeyer, W. P.
  title: 'SMOTE: synthetic minority over-sampling technique'
  journal: Journal of Artificial Intelligence Research
  volume: '16'
  pages: 321-357
Levina and Bickel 2005:
  author: Levina, E. and Bickel, P. J.
  title: Maximum likelihood estimation of intrinsic dimension
  journal: Advances in Neural Information Processing Systems
  volume: '17'
  pages: 777-784
Riley et al. 2020:
  author: Riley, R. D. and Ensor, J. and Snell, K. I. E. and others
  title: Calculating the sample size required for developing a clinical prediction model
  journal: BMJ
  volume: '368'
  pages: m441
  doi: 10.1136/bmj.m441
Riley et al. 2021:
  author: Riley, R. D. and Debray, T. P. A. and Collins, G. S. and others
  title: Minimum sample size for external validation of a clinical prediction model with a binary outcome
  journal: Statistics in Medicine
  volume: '40'
  pages: 4230-4251
  doi: 10.1002/sim.9025
# The studies that the manual audits.
Meier et al. 2021:
  author: Meier, J. and others
  title: Language models enable zero-shot prediction of the effects of mutations on protein function
  journal: Advances in Neural Information Processing Systems
van Tilborg et al. 2022:
  author: van Tilborg, D. and others
  title: Exposing the limitations of molecular machine learning with activity cliffs
  journal: Journal of Chemical Information and Modeling
  doi: 10.1021/acs.jcim.2c01073
Meysman et al. 2023:
  author: Meysman, P. and others
  title: 'Benchmarking solutions to the T-cell receptor epitope prediction problem: IMMREP22 workshop report'
  journal: ImmunoInformatics
  doi: 10.1016/j.immuno.2023.100024
Dieckhaus et al. 2024:
  author: Dieckhaus, H. and others
  title: Transfer learning to leverage larger datasets for improved prediction of protein stability changes
  journal: Proceedings of the National Academy of Sciences
  doi: 10.1073/pnas.2314853121
Dallago et al. 2021:
  author: Dallago, C. and others
  title: 'FLIP: benchmark tasks in fitness landscape inference for proteins'
  journal: NeurIPS Datasets and Benchmarks
Le et al. 2021:
  author: Le, N. Q. K. and others
  title: A transformer architecture based on BERT and 2D convolutional neural network to identify DNA enhancers from sequence information
  journal: Briefings in Bioinformatics
  doi: 10.1093/bib/bbab005
Veltri et al. 2018:
  author: Veltri, D. and others
  title: Deep learning improves antimicrobial peptide recognition
  journal: Bioinformatics
  doi: 10.1093/bioinformatics/bty179
Agrawal et al. 2021:
  author: Agrawal, P. and others
  title: 'AntiCP 2.0: an updated model for predicting anticancer peptides'
  journal: Briefings in Bioinformatics
  doi: 10.1093/bib/bbaa153
Almagro Armenteros et al. 2017:
  author: Almagro Armenteros, J. J. and others
  title: 'DeepLoc: prediction of protein subcellular localization using deep learning'
  journal: Bioinformatics
Grešová et al. 2023:
  author: Grešová, K. and others
  title: 'Genomic benchmarks: a collection of datasets for genomic sequence classification'
  journal: BMC Genomic Data
Rafi et al. 2025:
  author: Rafi, A. M. and others
  title: Detecting and avoiding homology-based data leakage in genome-trained sequence models
  journal: bioRxiv
  doi: 10.1101/2025.01.22.634321
Bai et al. 2023:
  author: Bai, P. and others
  title: Interpretable bilinear attention network with domain adaptation improves drug–target prediction
  journal: Nature Machine Intelligence
  doi: 10.1038/s42256-022-00605-1
Montemurro et al. 2021:
  author: Montemurro, A. and others
  title: NetTCR-2.0 enables accurate prediction of TCR-peptide binding by using paired TCRα and β sequence data
  journal: Communications Biology
  doi: 10.1038/s42003-021-02610-3
Du et al. 2017:
  author: Du, X. and others
  title: 'DeepPPI: boosting prediction of protein–protein interactions with deep neural networks'
  journal: Journal of Chemical Information and Modeling
  doi: 10.1021/acs.jcim.7b00028
Nielsen et al. 2024:
  author: Nielsen, M. and others
  title: Lessons learned from the IMMREP23 TCR-epitope prediction challenge
  journal: ImmunoInformatics
  doi: 10.1016/j.immuno.2024.100045
Vandewiele et al. 2021:
  author: Vandewiele, G. and others
  title: 'Overly optimistic prediction results on imbalanced data: a case study of flaws and benefits when applying over-sampling'
  journal: Artificial Intelligence in Medicine
  doi: 10.1016/j.artmed.2020.101987
Chicco and Jurman 2020:
  author: Chicco, D. and Jurman, G.
  title: Machine learning can predict survival of patients with heart failure from serum creatinine and ejection fraction alone
  journal: BMC Medical Informatics and Decision Making
  doi: 10.1186/s12911-020-1023-5
